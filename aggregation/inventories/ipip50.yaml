# The 50 IPIP items for Goldberg's markers of 1992, in the order of the sample questionnaire on ipip.ori.org, which
# cycles through E, A, C, emotional stability and intellect. It is not the order by traits (E1 to E10, N1 and so on),
# nor the 50 IPIP items for the NEO's domains. Intellect is named openness. R marks a reversed item.
# Checked against r-ipip50.Rmd in jinjinjinjye/R-IPIP50 and the numbered items in Umuzi-org/ACN-syllabus (both on
# GitHub), whose directions follow from their wording.
name: IPIP-50
min: 1
max: 5
traits:
  openness: [5, 10R, 15, 20R, 25, 30R, 35, 40, 45, 50]
  conscientiousness: [3, 8R, 13, 18R, 23, 28R, 33, 38R, 43, 48]
  extraversion: [1, 6R, 11, 16R, 21, 26R, 31, 36R, 41, 46R]
  agreeableness: [2R, 7, 12R, 17, 22R, 27, 32R, 37, 42, 47]
  emotional_stability: [4R, 9, 14R, 19, 24R, 29R, 34R, 39R, 44R, 49R]
