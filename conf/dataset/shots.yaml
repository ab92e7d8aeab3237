defaults: [clips, _self_]

name: shots
help: It needs NAME_train_fewshotK.txt, NAME_val.txt and NAME_test.txt, for dataset.name=NAME.
splits:
  train: ${..name}_train_fewshot${oc.select:samples.shots,''}.txt
  val: ${..name}_val.txt
  test: ${..name}_test.txt
