defaults: [soccernet, _self_]

name: soccernet_ball
help: |
  Sign the agreement at https://www.soccer-net.org/data for access, download the ball action
  spotting set with the SoccerNet package, and unzip its splits into one folder.
reader:
  edition: ball
classes: [
  PASS, DRIVE, HEADER, HIGH PASS, OUT, CROSS, THROW IN, SHOT, BALL PLAYER BLOCK,
  PLAYER SUCCESSFUL TACKLE, FREE KICK, GOAL,
]
rate: 25
grid: 25
