#!/usr/bin/env python3
"""Writes the man page and the bash completion from what `wiremul --list-options` prints.

usage: write_manual.py WIREMUL TEMPLATE CONFIG MAN-PAGE COMPLETION
"""

import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

COMPLETION = Template("""\
# Completion for wiremul. Where it offers nothing, bash offers file names.
_wiremul() {
  local -A verbs=($verbs)
  local -A options=($options)
  local -A values=($values)
  local command=wiremul word current=$${COMP_WORDS[COMP_CWORD]} previous=$${COMP_WORDS[COMP_CWORD - 1]} words
  for word in "$${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $${options[$$command $$word]:-} ]]; then command+=" $$word"; fi
  done
  if [[ $${values[$$command $$previous]+set} ]]; then
    words=$${values[$$command $$previous]}
  elif [[ $$current == -* ]]; then
    words=$${options[$$command]}
  else
    words=$${verbs[$$command]}
  fi
  mapfile -t COMPREPLY < <(compgen -W "$$words" -- "$$current")
}
complete -o default -F _wiremul wiremul
""")


@dataclass
class Option:
    names: list[str]
    value: str  # Such as "FILE", or "TEXT:{full,shortlist}". Empty for a flag.
    default: str
    help: str

    def choices(self) -> list[str]:
        listed = re.search(r"\{(.*)\}", self.value)
        return listed[1].split(",") if listed else []


@dataclass
class Command:
    name: str  # Such as "wiremul switch plan".
    help: str
    options: list[Option] = field(default_factory=list)


def read_commands(listing: str) -> list[Command]:
    commands: list[Command] = []
    for line in listing.splitlines():
        name, *rest = line.split("\t")
        if name:
            commands.append(Command(name, rest[0]))
        else:
            names, value, default, description = rest
            commands[-1].options.append(Option(names.split(","), value, default, description))
    return commands


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-")


def describe(command: Command) -> str:
    lines = [f'.SS "{roff(command.name)}"', roff(command.help)]
    for option in command.options:
        names = ", ".join(rf"\fB{roff(name)}\fR" for name in option.names)
        value = "|".join(option.choices()) or option.value.partition(":")[0]
        default = f" (default: {option.default})" if option.default else ""
        lines += [".TP", rf"{names} \fI{roff(value)}\fR", roff(option.help + default)]
    return "\n".join(lines)


def bash_table(entries: dict[str, list[str]]) -> str:
    return "".join(f"\n    ['{key}']='{' '.join(words)}'" for key, words in entries.items()) + "\n  "


def completion(commands: list[Command]) -> str:
    verbs: dict[str, list[str]] = {command.name: [] for command in commands}
    options: dict[str, list[str]] = {command.name: [] for command in commands}
    values: dict[str, list[str]] = {}
    for command in commands:
        parent, _, verb = command.name.rpartition(" ")
        if parent:
            verbs[parent].append(verb)
        for option in command.options:
            flags = [name for name in option.names if name.startswith("-")]
            options[command.name] += flags
            if option.value:
                values |= {f"{command.name} {flag}": option.choices() for flag in flags}
    return COMPLETION.substitute(
        verbs=bash_table(verbs), options=bash_table(options), values=bash_table(values)
    )


def main(program: str, template: str, config: str, man_page: str, completion_file: str) -> None:
    def ask(flag: str) -> str:
        return subprocess.check_output([Path(program).resolve(), flag], encoding="utf-8")

    commands = read_commands(ask("--list-options"))
    page = Template(Path(template).read_text(encoding="utf-8")).substitute(
        version=ask("--version").strip(), config=roff(config), commands="\n".join(map(describe, commands))
    )
    Path(man_page).write_text(page, encoding="utf-8")
    Path(completion_file).write_text(completion(commands), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
