"""Addresses in the Prefect UI."""


def ui_url() -> str:
    from prefect.settings import get_current_settings

    api = get_current_settings().api.url or ""
    return f"{api.removesuffix('/api')}/v2" if "prefect.cloud" not in api else str(get_current_settings().ui_url)


def run_link(run_id: str) -> str:
    return f"{ui_url()}/runs/flow-run/{run_id}"
