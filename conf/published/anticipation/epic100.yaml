# @package _global_
task:
  submission: {version: "0.2", sls_pt: 1, sls_tl: 3, sls_td: 3}
