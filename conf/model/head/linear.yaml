_target_: spotting.models.Linear
