"""The script that delivers a session's turns and posts to `notify.url` while no af is running."""

from agentfactory.core.fleet import runner
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Host
from agentfactory.core.model.recipe import Recipe


def reading_inputs(harness: Harness) -> dict[str, str | int]:
    """The inputs of the script `sessions/signs`."""
    file_fields = {rule.file.rpartition(".")[2] for rule in harness.events if rule.file}
    return {
        "signs": "\n".join(f"{each.source} {each.means} {each.match}" for each in harness.away.signs),
        "composers": "\t".join("\n".join(f"^({row})$" for row in rows) for rows in harness.away.composer),
        "placeholder": harness.away.placeholder,
        "file_field": "|".join(sorted(file_fields)),
        "has_sidebar": bool(harness.detect.sidebar),
        "guard": harness.delivery.guard,
        "guard_lines": harness.delivery.guard_lines,
    }


def script(host: Host, recipe: Recipe, harness: Harness) -> str:
    return runner.compose(
        host,
        "sessions/watch",
        id=recipe.id,
        first_name=recipe.spec.name,
        by_file=harness.uses_result_files,
        is_known=harness.is_known,
        **reading_inputs(harness),
    )
