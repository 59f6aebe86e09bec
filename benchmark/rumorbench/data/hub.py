"""Datasets on the Hugging Face Hub, named as hf://owner/name."""

import re

from huggingface_hub import hf_hub_url
from huggingface_hub.utils import build_hf_headers

from rumorbench.errors import RumorbenchError


def repository(address: str) -> str:
    match = re.fullmatch(r"hf://(?:datasets/)?(\w[\w.-]*/\w[\w.-]*)/?", address, re.ASCII)
    if not match:
        raise RumorbenchError(
            f"{address!r} does not name a Hugging Face dataset. Write it as hf://owner/name."
        )
    return match[1]


def file_request(address: str, name: str) -> tuple[str, dict[str, str]]:
    """The URL of one file, and headers with the user's token."""
    return hf_hub_url(repository(address), name, repo_type="dataset"), build_hf_headers()
