# Ashton and Lee, 2009. The items are not the first 60 of the HEXACO-100. R marks a reversed item.
# Checked against two GitHub repositories: traits and directions in jaysahastrabudhe/hexaco-personality-test, and
# traits and facets in raullee/hexaco-test-app. The latter also reverses item 40, which the item's wording rules out.
name: HEXACO-60
min: 1
max: 5
traits:
  openness:
    aesthetic_appreciation: [1R, 25]
    inquisitiveness: [7, 31R]
    creativity: [13, 37, 49R]
    unconventionality: [19R, 43, 55R]
  conscientiousness:
    organization: [2, 26R]
    diligence: [8, 32R]
    perfectionism: [14R, 38, 50]
    prudence: [20R, 44R, 56R]
  extraversion:
    social_self_esteem: [4, 28R, 52R]
    social_boldness: [10R, 34, 58]
    sociability: [16, 40]
    liveliness: [22, 46R]
  agreeableness:
    forgiveness: [3, 27]
    gentleness: [9R, 33, 51]
    flexibility: [15R, 39, 57R]
    patience: [21R, 45]
  emotionality:
    fearfulness: [5, 29, 53R]
    anxiety: [11, 35R]
    dependence: [17, 41R]
    sentimentality: [23, 47, 59R]
  honesty_humility:
    sincerity: [6, 30R, 54]
    fairness: [12R, 36, 60R]
    greed_avoidance: [18, 42R]
    modesty: [24R, 48R]
