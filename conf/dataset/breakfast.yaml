defaults: [salads, _self_]

name: breakfast
reader:
  rate: 15
rate: 15
