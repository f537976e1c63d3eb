"""The process that deletes a visitor's runs and their artifacts from the Prefect server."""

import sys

from datavet_cli.launching import prefect_ready


def main(tag: str) -> None:
    with prefect_ready():
        from prefect import get_client
        from prefect.client.schemas.filters import FlowRunFilter

        tagged = FlowRunFilter.model_validate({"tags": {"all_": [tag]}})
        with get_client(sync_client=True) as client:
            while artifacts := client.read_artifacts(flow_run_filter=tagged):
                for artifact in artifacts:
                    client.delete_artifact(artifact.id)
            while runs := client.read_flow_runs(flow_run_filter=tagged):
                for run in runs:
                    client.delete_flow_run(run.id)


if __name__ == "__main__":
    main(sys.argv[1])
