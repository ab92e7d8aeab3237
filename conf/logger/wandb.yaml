project: spotting
entity: null
group: null # in a sweep, the sweep's folder
tags: []
mode: online # or offline, for `wandb sync` to send later
