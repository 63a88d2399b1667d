# Johnson, 2014, in the order of his own form, which cycles through N1, E1, O1, A1, C1, N2 and so on. It is not the
# list by facets on ipip.ori.org, nor the 120 items of Maples and others, 2014. R marks a reversed item.
# Checked against five-factor-e 1.13.1 (PyPI) and @bigfive-org/questions 1.3.3 (npm).
name: IPIP-NEO-120
min: 1
max: 5
traits:
  openness:
    imagination: [3, 33, 63, 93]
    artistic_interests: [8, 38, 68R, 98R]
    emotionality: [13, 43, 73R, 103R]
    adventurousness: [18, 48R, 78R, 108R]
    intellect: [23, 53R, 83R, 113R]
    liberalism: [28, 58, 88R, 118R]
  conscientiousness:
    self_efficacy: [5, 35, 65, 95]
    orderliness: [10, 40R, 70R, 100R]
    dutifulness: [15, 45, 75R, 105R]
    achievement_striving: [20, 50, 80R, 110R]
    self_discipline: [25, 55, 85R, 115R]
    cautiousness: [30R, 60R, 90R, 120R]
  extraversion:
    friendliness: [2, 32, 62R, 92R]
    gregariousness: [7, 37, 67R, 97R]
    assertiveness: [12, 42, 72, 102R]
    activity_level: [17, 47, 77, 107R]
    excitement_seeking: [22, 52, 82, 112]
    cheerfulness: [27, 57, 87, 117]
  agreeableness:
    trust: [4, 34, 64, 94R]
    morality: [9R, 39R, 69R, 99R]
    altruism: [14, 44, 74R, 104R]
    cooperation: [19R, 49R, 79R, 109R]
    modesty: [24R, 54R, 84R, 114R]
    sympathy: [29, 59, 89R, 119R]
  negative_emotionality:
    anxiety: [1, 31, 61, 91]
    anger: [6, 36, 66, 96R]
    depression: [11, 41, 71, 101R]
    self_consciousness: [16, 46, 76, 106R]
    immoderation: [21, 51R, 81R, 111R]
    vulnerability: [26, 56, 86, 116R]
