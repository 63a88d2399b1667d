# Donnellan, Oswald, Baird and Lucas, 2006, in the paper's order, which cycles through E, A, C, N and intellect.
# Intellect is named openness. R marks a reversed item.
# Checked against ipip.ori.org/MiniIPIPKey.htm, the form in LibreTexts' General Psychology for Honors Students (31.6),
# and OpenStax's kinetic-learner-characteristics-lib.
name: Mini-IPIP
min: 1
max: 5
traits:
  openness: [5, 10R, 15R, 20R]
  conscientiousness: [3, 8R, 13, 18R]
  extraversion: [1, 6R, 11, 16R]
  agreeableness: [2, 7R, 12, 17R]
  negative_emotionality: [4, 9R, 14, 19R]
