"""A stand-in for HCP Terraform, which real engines talk to and which runs a real engine for remote runs.

It follows what the engines and their client library, go-tfe, ask for and expect. It was never compared with the
service. It has no policies, run tasks, cost estimates, workspace variables or working directories.

Each organisation has its own URLs, so that tests share nothing but the process:

    /ORGANIZATION/api/v2/...   the API: workspace_api, state_api and run_api, which answer with documents
    /ORGANIZATION/files/...    uploads, downloads and logs, which as on the service need no token
    /ORGANIZATION/control/...  what tests set and inspect: control

model holds the data, lifecycle moves runs from state to state, and worker runs the engine for them.
"""
