"""Sphinx's settings. make_site.py runs a copy of this file beside what it staged."""

import logging
import sys
from pathlib import Path

_WORK = Path(__file__).parent
sys.path.insert(0, str(_WORK / "python"))

project = "gammad"
root_doc = "README"
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]

myst_heading_anchors = 4
# A link names a file, as in a repository browser, and never a function or a type.
myst_ref_domains = ["std"]
highlight_language = "text"
# Smart quotes would turn the two hyphens of a flag into a dash.
smartquotes = False

# Docstrings put code between single backquotes.
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
autodoc_mock_imports = ["dask", "jax", "torch"]
# These use their framework when they are imported, in ways that a mock lacks.
autodoc_mock_imports += ["gammad.torch._floors", "gammad.torch._xpu_replacements"]
autodoc_mock_imports += ["gammad.torch._eager", "gammad.torch._kernels"]
autodoc_mock_imports += ["gammad.jax._calls", "gammad.jax._rules"]

breathe_projects = {xml.parent.name: str(xml) for xml in _WORK.glob("*/xml")}
breathe_default_members = ("members", "undoc-members")
breathe_show_include = False
breathe_domain_by_file_pattern = {"*gammad.h": "c"}

html_theme = "furo"
html_title = "gammad"
html_copy_source = False
html_show_copyright = False


def _is_not_a_reopened_namespace(record: logging.LogRecord) -> bool:
    """Breathe declares a namespace as a type, anew for each header that opens it."""
    text = record.getMessage()
    return not ("Duplicate C++ declaration" in text and "cpp:type::" in text)


logging.getLogger("sphinx.sphinx.domains.cpp").addFilter(_is_not_a_reopened_namespace)
