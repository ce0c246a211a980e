#include "soft_switch/netconf/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

namespace wiremul {
namespace {

using Shape = OutlineItem::Shape;

bool could_be_keyword(const std::string& word) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  return std::isalpha(static_cast<unsigned char>(word[0])) != 0 && std::ranges::all_of(word, is_part);
}

Shape shape_below(const std::string& keyword, const ConfigTree::Branch& branch) {
  const auto& [word, node] = branch;
  if (keyword == "family" && could_be_keyword(word)) return Shape::kFamily;
  if (const GrammarRule* rule = node.rule()) {
    if (!rule->is_value) return Shape::kKeyword;
    return rule->is_leaf() ? Shape::kLeaf : Shape::kEntry;
  }
  if (node.is_leaf()) return Shape::kLeaf;
  return could_be_keyword(word) ? Shape::kKeyword : Shape::kEntry;
}

void add_items(const ConfigTree::Branch& branch, Outline& outline) {
  const auto& [keyword, node] = branch;
  if (!could_be_keyword(keyword)) {
    outline.push_back({Shape::kBareEntry, "entry", keyword, node.inactive(), outline_of(node)});
    return;
  }
  const bool holds_bare_entries = node.rule() != nullptr && (keyword == "vlans" || keyword == "interfaces");
  OutlineItem container{.keyword = keyword, .inactive = node.inactive()};
  for (const ConfigTree::Branch* below : node.branches()) {
    const auto& [value, rest] = *below;
    const Shape shape = shape_below(keyword, *below);
    if (shape == Shape::kKeyword) {
      add_items(*below, container.items);
    } else if (holds_bare_entries) {
      const std::string singular = keyword.substr(0, keyword.size() - 1);
      container.items.push_back({Shape::kBareEntry, singular, value, rest.inactive(), outline_of(rest)});
    } else {
      outline.push_back({shape, keyword, value, node.inactive() || rest.inactive(), outline_of(rest)});
    }
  }
  if (node.is_leaf() || !container.items.empty()) outline.push_back(std::move(container));
}

std::string label_of(const OutlineItem& item) {
  if (item.shape == Shape::kKeyword) return item.keyword;
  if (item.shape == Shape::kBareEntry) return quote_word(item.value);
  return item.keyword + ' ' + quote_word(item.value);
}

void print_item(const OutlineItem& item, const std::string& margin, std::string& text) {
  text += margin + (item.inactive ? "inactive: " : "") + label_of(item);
  if (item.items.empty()) {
    text += ";\n";
    return;
  }
  text += " {\n";
  const std::string inner_margin = margin + "    ";
  for (const OutlineItem& inner : item.items) {
    if (item.keyword == "from" && inner.keyword == "vlan") {
      text += inner_margin + "## Warning: statement ignored: unsupported platform\n";
    }
    print_item(inner, inner_margin, text);
  }
  text += margin + "}\n";
}

std::map<std::string, const OutlineItem*> by_label(const Outline& outline) {
  std::map<std::string, const OutlineItem*> items;
  for (const OutlineItem& item : outline) items.emplace(label_of(item), &item);
  return items;
}

std::string difference_under(const std::string& path, const Outline& before, const Outline& after) {
  const auto old_items = by_label(before);
  const auto new_items = by_label(after);
  std::string here;
  std::string deeper;
  for (const OutlineItem& item : before) {
    if (!new_items.contains(label_of(item))) print_item(item, "-   ", here);
  }
  for (const OutlineItem& item : after) {
    const std::string label = label_of(item);
    const auto old_item = old_items.find(label);
    if (old_item == old_items.end()) {
      print_item(item, "+   ", here);
      continue;
    }
    if (item.inactive != old_item->second->inactive) {
      here += fmt::format("!   {}active: {} {{ ... }}\n", item.inactive ? "in" : "", label);
    }
    deeper += difference_under(fmt::format("{} {}", path, label), old_item->second->items, item.items);
  }
  return here.empty() ? deeper : fmt::format("[{}]\n{}{}", path, here, deeper);
}

}  // namespace

Outline outline_of(const ConfigTree& tree) {
  Outline outline;
  for (const ConfigTree::Branch* branch : tree.branches()) add_items(*branch, outline);
  return outline;
}

std::string outline_text(const Outline& outline) {
  std::string text;
  for (const OutlineItem& item : outline) print_item(item, "", text);
  return text;
}

std::string outline_difference(const Outline& before, const Outline& after) {
  return difference_under("edit", before, after);
}

}  // namespace wiremul
