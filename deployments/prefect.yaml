# The six deployments, for a work pool whose workers have datavet installed:
#
#   prefect work-pool create datavet --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
#   prefect worker start --pool datavet
#
# Set DATAVET_WORK_FOLDER when you deploy. Runs find config/, .env and relative paths there.
name: datavet

pull: []

deployments:
  - name: readiness-pool
    entrypoint: datavet_cli.deployed.readiness
    work_pool: &pool
      name: datavet
      job_variables:
        working_dir: "{{ $DATAVET_WORK_FOLDER }}"
  - name: apply-pool
    entrypoint: datavet_cli.deployed.apply
    work_pool: *pool
  - name: research-pool
    entrypoint: datavet_cli.deployed.research
    work_pool: *pool
  - name: ask-pool
    entrypoint: datavet_cli.deployed.ask
    work_pool: *pool
  - name: rerun-pool
    entrypoint: datavet_cli.deployed.rerun
    work_pool: *pool
  - name: benchmark-pool
    entrypoint: datavet_cli.deployed.benchmark
    work_pool: *pool
