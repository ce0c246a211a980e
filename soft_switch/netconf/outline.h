// A configuration in Junos's nested forms: braces, XML and differences.
#pragma once

#include <string>
#include <vector>

#include "soft_switch/netconf/config_tree.h"

namespace wiremul {

// One line of the form with braces, and what it encloses.
struct OutlineItem {
  enum class Shape {
    kKeyword,    // disable          <disable/>
    kLeaf,       // mtu 9216         <mtu>9216</mtu>
    kEntry,      // term t           <term><name>t</name></term>
    kBareEntry,  // et-0/0/96        <interface><name>et-0/0/96</name></interface>
    kFamily,     // family inet      <family><inet/></family>
  };

  Shape shape = Shape::kKeyword;
  std::string keyword;
  std::string value;
  bool inactive = false;
  std::vector<OutlineItem> items;
};

using Outline = std::vector<OutlineItem>;

// Outside the grammar, a word is taken for a value if it ends a statement or could not be a keyword.
Outline outline_of(const ConfigTree& tree);

std::string outline_text(const Outline& outline);

// As `show | compare` prints it. Empty when only the order differs.
std::string outline_difference(const Outline& before, const Outline& after);

}  // namespace wiremul
