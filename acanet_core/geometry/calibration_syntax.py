"""The text of a calibration file, in YAML, JSON, XML or ROS's INI, as nested names and strings."""

import re
import unicodedata
from typing import Any
from xml.etree import ElementTree

import yaml


def parse(text: str) -> dict[str, Any]:
    """Raises `ValueError` for text in none of the four."""
    text = "\n".join(unicodedata.normalize("NFKC", text).splitlines())  # No-break spaces, too
    try:
        if text.lstrip().startswith("<"):
            document = _xml(ElementTree.fromstring(text.strip()))
        elif re.search(r"^\s*\[image\]", text, re.MULTILINE | re.IGNORECASE):
            document = _ini(text)
        else:
            document = _yaml(text)
    except (yaml.YAMLError, ElementTree.ParseError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from error
    if not isinstance(document, dict):
        raise ValueError("it holds no named values")
    return document


def _yaml(text: str) -> Any:
    """JSON too. OpenCV's dialect has a directive, comments, tabs and colons that YAML forbids."""
    text = re.sub(r"^ *(%YAML|//).*", "", text.expandtabs(4), flags=re.MULTILINE)
    text = re.sub(r"^( *[\w.]+):(?=\S)", r"\1: ", text, flags=re.MULTILINE)
    # The base loader builds only strings, lists and dicts, and passes over `!!opencv-matrix`.
    return next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)


def _xml(element: ElementTree.Element) -> Any:
    if len(element) == 0:
        return (element.text or "").strip().strip('"')
    if element[0].tag == "_":  # OpenCV's name for the items of a list
        return [_xml(child) for child in element]
    return {child.tag: _xml(child) for child in element}


def _ini(text: str) -> dict[str, Any]:
    """Each name has its numbers on the lines below. `[image]` sizes the camera that follows it."""
    sections: dict[str, dict[str, str]] = {}
    section: dict[str, str] = {}
    name = ""
    for line in (re.split("[#;]", line)[0].strip() for line in text.splitlines()):
        if line.startswith("["):
            title = line.strip("[]")
            if title.lower() == "image":
                section = {}
            elif title.lower() != "externals":
                sections[title] = section
        elif line[:1].isalpha() and not line.lower().startswith(("nan", "inf")):
            name = line
        elif line:
            section[name] = f"{section.get(name, '')} {line}"
    return sections
