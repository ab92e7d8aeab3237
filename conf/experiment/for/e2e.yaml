# @package _global_
defaults: [/shared/best]
