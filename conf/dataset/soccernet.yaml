defaults: [/shared/dataset@_here_, _self_]

name: soccernet
help: |
  Sign the agreement at https://www.soccer-net.org/data for access to the videos, and download
  Labels-v2.json, 1_224p.mkv and 2_224p.mkv of each game with the SoccerNet package.
reader:
  _target_: spotting.annotations.read_soccernet
  edition: v2
  resolutions: [224p, 720p] # the first that is there
splits: {train: train, val: valid, test: test}
classes: [
  Penalty, Kick-off, Goal, Substitution, Offside, Shots on target, Shots off target, Clearance,
  Ball out of play, Throw-in, Foul, Indirect free-kick, Direct free-kick, Corner, Yellow card,
  Red card, Yellow->red card,
]
rate: 2 # every 12th frame of 25 fps
grid: 2
