"""The text of `cabench run --help` and `--cfg`."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from cabench.errors import InputError
from cabench.study.composer import GROUPS, Composer
from cabench.tracking.address import without_password

if TYPE_CHECKING:
    from cabench.study.plan import Plan


def overview(config_dir: Path | None) -> str:
    """The config groups and their options, then the default config."""
    composer = Composer(config_dir)
    groups = [
        textwrap.fill(
            f"  {group}: {', '.join(composer.options(group))}", 100, subsequent_indent="    "
        )
        for group in (*GROUPS, "hydra/launcher")
    ]
    return "\n".join(
        [
            "groups (GROUP=OPTION):",
            *groups,
            "\nkeys (KEY=VALUE), with their defaults:",
            textwrap.indent(_as_yaml(composer.compose(())), "  "),
        ]
    )


def shown_configs(plan: Plan, which: str, package: str | None) -> str:
    """One YAML document for each run: its own keys (`job`), Hydra's (`hydra`), or `all`."""
    hydra = {} if which == "job" else {"hydra": Composer(plan.config_dir).hydra_node(plan.hydra)}
    documents = []
    for config in [{}] if which == "hydra" else plan.configs:
        node: Any = hydra | config
        for step in package.split(".") if package else []:
            if not isinstance(node, dict) or step not in node:
                raise InputError(f"--package {package} is not a key of the config")
            node = node[step]
        documents.append(_as_yaml(node))
    return "---\n".join(documents)


def _as_yaml(node: Any) -> str:
    text = yaml.dump(node, sort_keys=False, allow_unicode=True)
    return without_password(text).removesuffix("...\n")  # YAML's end mark, after a lone value.
