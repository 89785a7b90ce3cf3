# Which public questions are asked. Their text is read from the clones, and stays under its own licence.

# The benchmark of MinishLab/semble (MIT), model-labelled, as this fork holds it.
semble:
  clone: pmbaumgartner/semble
  commit: 49bd6e216d7f35f45c4626de35763b3c6f7c9c3f
  # Each repository is asked all its own questions, and must refuse these of another's, counted from 0.
  repositories:
    pallets/flask: {other: libuv/libuv, refuse: [14, 15, 4, 2, 18, 10, 19, 17]}
    pallets/click: {other: google/gson, refuse: [8, 11, 0, 1, 7, 14, 12, 9]}
    gin-gonic/gin: {other: reduxjs/redux, refuse: [0, 2, 9, 6, 1, 11, 5, 8]}
    google/gson: {other: tokio-rs/axum, refuse: [13, 12, 16, 8, 10, 6, 15, 7]}
    reduxjs/redux: {other: psf/requests, refuse: [7, 14, 13, 6, 3, 2, 5, 1]}
    tokio-rs/axum: {other: pallets/click, refuse: [2, 15, 4, 7, 8, 10, 13, 5]}
    libuv/libuv: {other: pallets/flask, refuse: [13, 2, 7, 0, 3, 9, 6, 11]}
    psf/requests: {other: reduxjs/redux, refuse: [11, 8, 12, 0, 13, 10, 9, 6]}
    colinhacks/zod: {other: libuv/libuv, refuse: [11, 6, 4, 10, 13, 15, 9, 2]}

# XQuAD, by Artetxe, Ruder and Yogatama (CC BY-SA 4.0): SQuAD's questions, professionally translated.
xquad:
  clone: google-deepmind/xquad
  commit: 7d30520c717524000f0d9d2f9c10a069acd9d285
  # A row for each of the first articles, counted from 0: the paragraphs withheld, then for each set (the language
  # asked in, and the language written in) which question of each paragraph is asked, or ~ for none.
  articles:
    - {withheld: [3, 4], en-en: [0, 8, 16, 7, 6], zh-zh: [0, 8, 16, 7, 6], zh-en: [0, 8, 16, 7, 6]}
    - {withheld: [2, 3], en-en: [2, 4, 1, 2, 1], zh-zh: [2, 4, 1, 2, 1], zh-en: [2, 4, 1, 2, 1]}
    - {withheld: [1, 2], en-en: [0, 1, 0, 1, 0], zh-zh: [0, 1, 0, 1, 0], zh-en: [0, 1, 0, 1, 0]}
    - {withheld: [0, 2], en-en: [7, 8, 0, 1, 1], zh-zh: [7, 8, 0, 1, 1], zh-en: [7, 8, 0, 1, 1]}
    - {withheld: [1, 2], en-en: [2, 3, 1, 2, 0], zh-zh: [2, 3, 1, 2, 0], zh-en: [2, 3, 1, 2, 0]}
    - {withheld: [0, 4], en-en: [0, 3, 0, 3, 2], zh-zh: [0, 3, 0, 3, 2], zh-en: [0, 3, 0, 3, 2]}
    - {withheld: [1, 2], en-en: [0, 1, 4, 1, 0], zh-zh: [0, 1, 4, 1, 0], zh-en: [0, 1, 4, 1, 0]}
    - {withheld: [1, 3], en-en: [0, 0, 2, ~, 3], zh-zh: [0, 0, 2, 4, 3], zh-en: [0, 0, 2, ~, 3]}
    - {withheld: [0, 2], en-en: [4, 2, 0, 4, 2], zh-zh: [4, 2, 0, 4, 2], zh-en: [4, 2, 0, 4, 2]}
    - {withheld: [1, 4], en-en: [4, 4, 4, 2, 3], zh-zh: [4, 4, 4, 2, 3], zh-en: [4, 4, 4, 2, 3]}
    - {withheld: [0, 3], en-en: [2, 4, 1, 2, 1], zh-zh: [2, 4, 1, 2, 1], zh-en: [2, 4, 1, 2, 1]}
    - {withheld: [1, 4], en-en: [0, 4, 2, 3, 0], zh-zh: [0, 4, 2, 3, 0], zh-en: [0, 4, 2, 3, 0]}
    - {withheld: [0, 1], en-en: [1, 0, 0, 4, 3], zh-zh: [1, 0, 0, 4, 3], zh-en: [1, 0, 0, 4, 3]}
    - {withheld: [2, 4], en-en: [4, 1, ~, 2, 3], zh-zh: [4, 1, ~, 2, 3], zh-en: [4, 1, ~, 2, 3]}
    - {withheld: [2, 4], en-en: [3, 3, 2, 0, 2], zh-zh: [3, 3, 2, 0, 2], zh-en: [3, 3, 2, 0, 2]}
    - {withheld: [0, 4], en-en: [7, 9, 5, 2, 1], zh-zh: [7, 9, 5, 2, 1], zh-en: [7, 9, 5, 2, 1]}
    - {withheld: [0, 1], en-en: [11, 2, 0, 1, 2], zh-zh: [11, 2, 0, 1, 2], zh-en: [11, 2, 0, 1, 2]}
    - {withheld: [1, 2], en-en: [6, 0, ~, 1, 0], zh-zh: [6, 0, ~, 1, 0], zh-en: [6, 0, ~, 1, 0]}
    - {withheld: [0, 4], en-en: [~, 0, 1, 0, 3], zh-zh: [~, 0, 1, 0, 3], zh-en: [~, 0, 1, 0, 3]}
    - {withheld: [0, 2], en-en: [0, 0, 0, 0, 1], zh-zh: [0, 0, 0, 0, 1], zh-en: [0, 0, 0, 0, 1]}
    - {withheld: [0, 3], en-en: [1, 0, 0, 4, 3], zh-zh: [1, 0, 0, 4, 3], zh-en: [1, 0, 0, 4, 3]}
    - {withheld: [0, 4], en-en: [2, 0, 1, 0, 2], zh-zh: [2, 0, 1, 0, 2], zh-en: [2, 0, 1, 0, 2]}
    - {withheld: [2, 3], en-en: [1, 0, 4, 3, 0], zh-zh: [1, 0, 4, ~, 0], zh-en: [1, 0, 4, 3, 0]}
    - {withheld: [0, 4], en-en: [3, 1, 2, 2, 3], zh-zh: [3, 1, 2, 2, 3], zh-en: [3, 1, 2, 2, 3]}
