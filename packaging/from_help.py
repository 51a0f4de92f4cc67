#!/usr/bin/env python3
"""Write the man page and the shells' completions from what the command's --help says.

usage: from_help.py ARR MAN BASH ZSH FISH
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

OPTION = re.compile(r"^  (-[\w-]+)(\[=\w+\]| [A-Z]+)?  +(.*)(?:\n {6,}\((.*)\))?", re.M)
COMMAND = re.compile(r"^  arr (\w+)(.*?)  +(\S.*)", re.M)
EXAMPLE = re.compile(r"^  # (.*)\n  (.*)", re.M)


class Option(NamedTuple):
    name: str
    value: str  # "", " NAME" or "[=NAME]"
    help: str
    choices: list[str]


class Command(NamedTuple):
    name: str
    operands: str
    help: str
    options: list[Option]
    examples: list[tuple[str, str]]


def ask(*words: str) -> str:
    return subprocess.check_output([sys.argv[1], *words], text=True)


def read_command(name: str, operands: str, summary: str) -> Command:
    text = ask(name, "--help")
    options = [
        Option(option, value, meaning, choices.replace(",", "").split())
        for option, value, meaning, choices in OPTION.findall(text)
    ]
    return Command(name, operands, summary, options, EXAMPLE.findall(text))


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("^", r"\(ha")
    return re.sub(r"^\.", r"\\&.", escaped, flags=re.M)


def man(commands: list[Command], notes: list[str]) -> list[str]:
    lines = [f'.TH ARR 1 "" "{ask("--version").strip()}"', ".SH NAME"]
    lines += [r"arr \- compile and run array programs on the GPU or the CPU", ".SH SYNOPSIS"]
    lines += [r"\fBarr\fR COMMAND [OPTION]...", ".SH DESCRIPTION", "\n.PP\n".join(map(roff, notes))]
    lines += [".SH COMMANDS"]
    for command in commands:
        lines += [".TP", rf"\fBarr {command.name}\fR{roff(command.operands)}", roff(command.help)]
        for purpose, words in command.examples:
            lines += [".IP", ".EX", roff(f"# {purpose}\n{words}"), ".EE"]
    lines += [".SH OPTIONS"]
    for name, option in {option.name: option for command in commands for option in command.options}.items():
        takers = ", ".join(command.name for command in commands if option in command.options)
        choices = f": {', '.join(option.choices)}" if option.choices else ""
        lines += [".TP", rf"\fB{roff(name)}\fR{option.value}", roff(f"{option.help}{choices}. For {takers}.")]
    return lines


def bash(commands: list[Command]) -> list[str]:
    """Where nothing is offered, Bash falls back on file names."""
    cases = [f"*:1:*) words='{' '.join(command.name for command in commands)} --help --version' ;;"]
    for command in commands:
        for option in command.options:
            if option.choices:
                before = f"{option.name}=" + (f"|{command.name}:*:{option.name}" * (option.value[0] == " "))
                cases += [f"{command.name}:*:{before}) words='{' '.join(option.choices)}' ;;"]
        names = " ".join(option.name for option in command.options)
        cases += [f"{command.name}:*) [[ $word != -* ]] || words='{names} --help' ;;"]
    return [
        "_arr() {",
        "    local words= word=$2 before=$3",
        "    [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || before=${COMP_WORDS[COMP_CWORD - 1]}= word=",
        "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}=",
        "    case ${COMP_WORDS[1]}:$COMP_CWORD:$before in",
        *(f"        {case}" for case in cases),
        "    esac",
        '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")',
        "}",
        "complete -o default -F _arr arr",
    ]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def zsh_option(option: Option) -> str:
    explanation = re.sub(r"[][:]", r"\\\g<0>", option.help)
    action = f"({' '.join(option.choices)})" if option.choices else "_files"
    sign = "=-" if "=" in option.value else "=" if option.value and option.name.startswith("--") else ""
    value = f":{option.value.strip(' [=]')}:{action}" if option.value else ""
    return quoted(f"*{option.name}{sign}[{explanation}]{value}")


def zsh(commands: list[Command]) -> list[str]:
    listed = " ".join(quoted(f"{command.name}:{command.help}") for command in commands)
    return [
        "#compdef arr",
        f"local -a commands=({listed})",
        "(( CURRENT > 2 )) || { _describe command commands; return }",
        "case $words[2] in",
        *(
            f"  {c.name}) _arguments {' '.join(map(zsh_option, c.options))} '*:file:_files' ;;"
            for c in commands
        ),
        "esac",
    ]


def fish(commands: list[Command]) -> list[str]:
    lines = []
    for command in commands:
        lines += [f"complete -c arr -f -n __fish_use_subcommand -a {command.name} -d {quoted(command.help)}"]
        for option in command.options:
            name = f"-l {option.name[2:]}" if option.name.startswith("--") else f"-s {option.name[1:]}"
            value = " -r" * option.value.startswith(" ")
            choices = f" -f -a '{' '.join(option.choices)}'" if option.choices else ""
            when = f"'__fish_seen_subcommand_from {command.name}'"
            lines += [f"complete -c arr -n {when} {name}{value}{choices} -d {quoted(option.help)}"]
    return lines


def main() -> None:
    _, table, *paragraphs = ask("--help").strip().split("\n\n")
    commands = [read_command(*row) for row in COMMAND.findall(table)]
    notes = [paragraph for paragraph in paragraphs if not paragraph.startswith("Examples")]
    texts = man(commands, notes), bash(commands), zsh(commands), fish(commands)
    for path, lines in zip(sys.argv[2:], texts, strict=True):
        Path(path).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
