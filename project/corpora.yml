# The public corpora, by the folder that each gets in assets/ or LRFR_DATA.
#
# A file's address is HOST/repository/commit/path, where `path` defaults to the corpus's `folder`
# and the file's name. `splits` name files, or the prefix of a set of tuple files.

semeval2010:
  task: relation
  repository: sahitya0000/Relation-Classification
  commit: 8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c
  splits:
    train: TRAIN_FILE.TXT
    test: TEST_FILE_FULL.TXT
  files:
    TRAIN_FILE.TXT:
      sha256: c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3
      folder: corpus/SemEval2010_task8_training
    TEST_FILE_FULL.TXT:
      sha256: 9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8
      folder: corpus/SemEval2010_task8_testing_keys

conll04:
  task: relation
  repository: tungnkhust/Information-Extraction
  commit: bf48e4e8dd71d08beaa04f1b523c3e5673c32440
  folder: data/conll04
  splits:
    train: conll04_train.json
    dev: conll04_dev.json
    test: conll04_test.json
  files:
    conll04_dev.json:
      sha256: 3965a5110a79671fb74a78c0fd0113c4da6583c3833bd418c1ca414bb491e010
    conll04_test.json:
      sha256: d808c3bd8e265d2a6892e36ac89fc00b819e9f722add879cd6a180f2808db06b
    conll04_train.json:
      sha256: 65c52d5b6134c72c44277c74c5ecb354bf33aa352fc7b856edf6bda0bb436eea

scierc:
  task: relation
  symmetric_labels: [COMPARE, CONJUNCTION]
  repository: JerryHao2001/thesis-tanl
  commit: 79612fe4a2cfbd5a53b928c5224b7742a7a1515d
  folder: data/scierc
  splits:
    train: train.json
    dev: dev.json
    test: test.json
  files:
    dev.json:
      sha256: 56e16fa779f8315ad49826223c206803022f9a2148f8dc14ba8436748cca0a8a
    test.json:
      sha256: 82aaf0bf709c4da8bcaf28463e18fc6671eb7fe739f7312226dc18f3efff9989
    train.json:
      sha256: a1e656c4de5d5552c1fba0e5416ad10541e711e0723cec71ffa11179aa33060d

ade:
  task: relation
  repository: Coopercoppers/PFN
  commit: 6173b3e6b048d1307766ee5d2f8178b30d6675b2
  folder: data/ADE/raw
  splits:
    train: ade_split_0_train.json
    test: ade_split_0_test.json
  files:
    ade_split_0_test.json:
      sha256: 6d6a3584d3876a35854ef703f7a7059363599ad7ed3ab9c3e6e449ae8a252e9a
    ade_split_0_train.json:
      sha256: 6624ac4d015c75f551aa15a43bd05e268082d98297d18269662737f7df358365

freda:
  repository: mjstrobl/FREDA
  commit: 9503797cd81454c8b2ceee6ca8c7e1178d3ce084
  folder: database
  files:
    alma_mater.jsonl:
      sha256: 05e57ba981884cf455893e44729ffcab28f1f034aaa214b45fafb8535d16ccd9
    award.jsonl:
      sha256: 151a84be1abe3fc8ec4204f51e5bc7c477aaf62d09e0dcb9c6e4b9a8b1fa35ea
    ceo_of.jsonl:
      sha256: 098776647f477e7b60c0b0b56432b116770c603829eda886d07db41f5dd4f01b
    child_of.jsonl:
      sha256: a053cafeb88b4edfec68e885706aa0c6fbc8dd2b50a83a754839b2240ff36fb9
    date_founded.jsonl:
      sha256: 32d9475c78474105535fd8087f684f2a6198815d6418a406fbc603e1457de89d
    date_of_birth.jsonl:
      sha256: 1fa4fe0567df4bc8cafee45e8096a43925a9fb8335c5f376aa10d0973b8d48a6
    date_of_death.jsonl:
      sha256: 43efd367157cd24269fe644023052e8f927f5a4afb0b3e5ee24e2260e87abd86
    educated_at.jsonl:
      sha256: e6360ffcb51feaf98f53442019754a8472cc37e9835b0b88d8d34bfa3473da96
    employee_or_member_of.jsonl:
      sha256: d6b2e68dcd43ba7f9a2141036f09064b4b2cc7a7ae6245cc01906a9289964956
    founded.jsonl:
      sha256: a24fa1e59db2e9b7c67362be855967d7ac7a2c2aab76adfc767850cea6d74797
    headquarters.jsonl:
      sha256: 277973759ae75214433fd1cc4ee920ba84a49f0a6de5836918452a8ce1601bf8
    nationality.jsonl:
      sha256: 98d09183856859edc31cdd5f0f445a808feb4846e13134ecd3e394689ab5f5ba
    place_of_birth.jsonl:
      sha256: 6a26e6b2d6a95d51cdca97dacd6939f4be5ef336a7a1df56d144ab7c4ec57d9c
    place_of_death.jsonl:
      sha256: aee140078a31bb5b91ec3ffb60afee08516e139fc26adfdddf02c0da1abd8526
    place_of_residence.jsonl:
      sha256: 698afb95979620c71407187c096043479b22d8a2915a2fb912012de933524285
    political_affiliation.jsonl:
      sha256: 8ee382829b15c1950e5e3f3b67652c479919c6909b536c74b2fcd091ef0dfa56
    sibling.jsonl:
      sha256: bb8dfd70096816925a8545fbdf71acc3f177760a44e236a28edf7f1bd3a4e13e
    spouse.jsonl:
      sha256: 87f98a08421fe7ad839dcfd4bfba8a56c516a6b1b7cb5b8009e954f99ac135b4
    subsidiary_of.jsonl:
      sha256: b3dbfa8ad13ced52cf30aae27b3a8eaa085e0e396f4645ae476691e0ebb91c3c

redocred:
  repository: tonytan48/Re-DocRED
  commit: ccfb54f5ddf5836027c87badda10f6dfc56efaac
  folder: data
  splits:
    dev: dev_revised.json
    test: test_revised.json
  files:
    dev_revised.json:
      sha256: 051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f
    rel_info.json:
      sha256: 5ecf4e5e55c179fc83a3a3d19baa01efffecb26ba5edc0b4ac5a54ddf61fe3de
      repository: alteca/Linked-DocRED
      commit: 8d3e39ceaa71c64f4e833f086c55bc6e123bdd2d
      folder: Linked-DocRED
    test_revised.json:
      sha256: ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c

knowledgenet:
  repository: diffbot/knowledge-net
  commit: abc4ed3ebb88bfde8c1f02709371324ae6347ba0
  files:
    human_readable-v10-notest.zip:
      sha256: 062f9468713931272da41a0082c9c52c4a791e4d458d4fa4d15b106714cefd91

pp_wsj:
  task: pp-attachment
  repository: boknilev/pp-attachment
  commit: bfc8058cd75e882461a1d50f98c63effd81152fd
  folder: data/pp-data-english
  splits:
    train: wsj.2-21.txt.dep.pp
    test: wsj.23.txt.dep.pp
  files:
    wsj.2-21.txt.dep.pp.children.words:
      sha256: 6815adc88b1a2d0067ee6833470d05bc54f177e6c9f719145910813ee59da310
    wsj.2-21.txt.dep.pp.heads.next.pos:
      sha256: b7b7db6407b75cbe1cf8f1670199d04191963567f7dbefa7be18ba5981eb2773
    wsj.2-21.txt.dep.pp.heads.pos:
      sha256: 7c9d83f9981a3bd889e6e8de18e337c5671af3727bcf120db8a961514649d599
    wsj.2-21.txt.dep.pp.heads.words:
      sha256: d7cf2264cd6958c74a86742a0ca825543b1e5638a8fb35e964c1e217885d245f
    wsj.2-21.txt.dep.pp.labels:
      sha256: c733658a40efc6f132ae48a6586a5fce5268eaad951499edc0a085f38eeba5a7
    wsj.2-21.txt.dep.pp.nheads:
      sha256: ac0535807b4545b649c3ce4f6057a8ceeb487558111cd988bd7e9ae7eb9c8b43
    wsj.2-21.txt.dep.pp.preps.words:
      sha256: 9970d4151dc021fcb5aa611f9a5190d9ca1cc915ddf2ce8d53fa468b7e9054eb
    wsj.23.txt.dep.pp.children.words:
      sha256: f6b0fb69f079c960bfffb07bbda61447d18d9897b6affffce7b0911a6960bb45
    wsj.23.txt.dep.pp.heads.next.pos:
      sha256: b0531f7be9b2cbd9875ef9c812f260fb257aee1e28fab26813c60dfa5010c3d1
    wsj.23.txt.dep.pp.heads.pos:
      sha256: 697c12e0245ce58f6df2c2fc46b521405b6a487d94754dea834ea9ba6745def7
    wsj.23.txt.dep.pp.heads.words:
      sha256: ce2eeaee4926b0f37f9ad5f2d1899473a0114b82564425c89221f6fddcd931b4
    wsj.23.txt.dep.pp.labels:
      sha256: 06570d08fa79373ce92490cc8cf0c5a8ac09d60a432587dd5fa6a8dc43801ddb
    wsj.23.txt.dep.pp.nheads:
      sha256: 72749cb373bbe05c89c7688adcb56b072b0b2f0a508d3701ae9f7a9829c76192
    wsj.23.txt.dep.pp.preps.words:
      sha256: a0009b5dbb528b705117eca8c8de78c024f6da2f6341b6a6934620d947c23041

pp_arabic:
  task: pp-attachment
  repository: boknilev/pp-attachment
  commit: bfc8058cd75e882461a1d50f98c63effd81152fd
  folder: data/pp-data-arabic
  splits:
    train: spmrl.train.lab.all.pp
    test: spmrl.test.lab.1.pp
  files:
    spmrl.test.lab.1.pp.children.words:
      sha256: fb58bb84bc93e1d4ddd85b9d78220a0e05027aec165c9d7659caf404912ce531
    spmrl.test.lab.1.pp.heads.next.pos:
      sha256: 31b920d92b0cb145921bd168601d0fe9c33f0293f5dca542190ad66be6ca034f
    spmrl.test.lab.1.pp.heads.pos:
      sha256: 84f19ee4babe5f8023286a1031bf66420a5264885a5674b6ee11039f9f888572
    spmrl.test.lab.1.pp.heads.words:
      sha256: b745a2d79a270dc142d41ff7706290326e80e087ba309490c709f9c99b499c15
    spmrl.test.lab.1.pp.labels:
      sha256: 2f84b08da108ab52d1c22aa9ce93b77c7ca20b48694eaa2254f88974fd4fa95d
    spmrl.test.lab.1.pp.nheads:
      sha256: d8448c1e800357ecc2d5dce02a04e23a6bb534e2042266e600a10a8fb4e7f189
    spmrl.test.lab.1.pp.preps.words:
      sha256: 35891c37eb2e0b087843ccbbf3b9338518112f11de52ae62f8e9c08c5f2ddeaf
    spmrl.train.lab.all.pp.children.words:
      sha256: a4b403559ad27af4ed3c57edf9c15d1bd69a473334944f63b2f2d3d904852f21
    spmrl.train.lab.all.pp.heads.next.pos:
      sha256: 8ea736bbd800238214ba986be4e733fb332227f19f16b6ab3994be080b9316f9
    spmrl.train.lab.all.pp.heads.pos:
      sha256: ab393175253d0e2bb1525c166dd0481f9bf49cb70d8b84a0f6ae820ca10dd9c5
    spmrl.train.lab.all.pp.heads.words:
      sha256: 865b81fd0dbd5df7229ff36c0b1bfec1d75ad7c1d480c2ab76758f9aee31a643
    spmrl.train.lab.all.pp.labels:
      sha256: a2ee794ea4728e711ce845fbeb2393a9370ff29597b53b1c74e71ebd0fc2bea1
    spmrl.train.lab.all.pp.nheads:
      sha256: 28275a227468935c5ee24475efede27a227fcb92d9d7cc66b855dacf655bd53c
    spmrl.train.lab.all.pp.preps.words:
      sha256: 60ba94ef0b2691a740cb4f9f454e62330a290447efc171c1ed5944970d7853c9

streusle:
  task: preposition-sense
  repository: nert-nlp/streusle
  commit: 9eb4fa91fce7edc28dcfb3761a81dbbd473de9a9
  splits:
    train: streusle.ud_train.conllulex
    dev: streusle.ud_dev.conllulex
    test: streusle.ud_test.conllulex
  files:
    streusle.ud_train.conllulex:
      # Upstream's checksum is not recorded, so it is checked by its sentences. A copy rebuilt
      # from upstream's other files, with the same supersenses, serves as well.
      folder: train
      sentences: 2725
      stand_in:
        name: streusle.ud_train.rebuilt.conllulex
        sha256: ea633685367b94751464b59ea89e0806834118e217b208d4ba30f67024d82c3b
    streusle.ud_dev.conllulex:
      sha256: ef5e72648b9c3673abeb15c4641a68f849e1d652bad3a6b15cca73124b1e5d46
      folder: dev
    streusle.ud_test.conllulex:
      sha256: 7d159c49a015214944eab3acbfe7b0aefaa112e0928500a3dada7a4cc1048a18
      folder: test

ud_english_ewt:
  task: pp-attachment
  repository: UniversalDependencies/UD_English-EWT
  commit: 15d613d8447b3478787d4c278730a1e48a945efb
  splits:
    train: en_ewt-ud-train.conllu
    dev: en_ewt-ud-dev.conllu
    test: en_ewt-ud-test.conllu
  files:
    en_ewt-ud-dev.conllu:
      sha256: 531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6
    en_ewt-ud-test.conllu:
      sha256: e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd
    en_ewt-ud-train.conllu:
      sha256: 3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b

ud_german_gsd:
  task: pp-attachment
  repository: UniversalDependencies/UD_German-GSD
  commit: 297fcf350481058d0737a27f0f8fd03b2eadd67a
  splits:
    dev: de_gsd-ud-dev.conllu
    test: de_gsd-ud-test.conllu
  files:
    de_gsd-ud-dev.conllu:
      sha256: 00431f2624cbbf66796c097a9303bbc8f8e8ca88ef35c4c5664aa396b2d674c9
    de_gsd-ud-test.conllu:
      sha256: bceb8e867ba3ee7f1449d44fb31538d63a514f07e6763e7d9a5ffe794407bed4

word_benchmarks:
  repository: tmikolov/word2vec
  commit: 20c129af10659f7c50e86e3be406df663beff438
  files:
    questions-words.txt:
      sha256: 8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36
    questions-phrases.txt:
      sha256: 55cfc0894d0fe6cf974d106da3e09b5fb2fa6125b6ddc633d06e298dc5aa7901
    rw.txt:
      sha256: f38941b02b85cf20e9d857ab4ee06ee0dfcb1c9ce0df6c546f1134fc5e625dae
      repository: fanglanting/skip-gram-pytorch
      commit: 0a16cd6b03f56ebca1854c4b07368ea826625d0f
      folder: rw
    wordsim353.tab:
      sha256: 1edf400ed472e796b3be562cf7970b10d749a07874a96ddc77e75fd1006b446c
      repository: fanglanting/skip-gram-pytorch
      commit: 0a16cd6b03f56ebca1854c4b07368ea826625d0f
      path: wordsim353/combined.tab
    SimLex-999.txt:
      sha256: ca00ff8515a36cde32d13c2b83def23f5a167b67db93ebfcfb7dae039ba22c0b
      repository: QuentinBlampey/word2vec
      commit: 9526a97ed1bc41379c504e6f3daad0903c59a3f1
      path: SimLex-999.zip
      made_by: unzip

clusters:
  files:
    twitter.paths:
      sha256: 63961360681878565b08906ff943491ae035496fc8d74fa669a2c35904f8cecc
      repository: brendano/ark-tweet-nlp
      commit: 72755ccd1b29ba8e1dbbb49efe57ba9723c0013b
      path: ark-tweet-nlp/src/main/resources/cmu/arktweetnlp/6mpaths
    wsj6.paths:
      sha256: 4bb60cb143aa29c847b56a38b826f8afa6ebc88aafa03e5c303a8c39ebf883f5
      repository: Gorov/LowRankFCM
      commit: 95ca54098c7acda99458b505778dc9b8546ed7aa
      path: [data/wsj.train.brown6.nextpos, data/wsj.test.brown6.nextpos]
      made_by: cluster_columns

exports/prodigy:
  task: relation
  repository: explosion/projects
  commit: 89a6d883a12cd3ff7bc3c66c0ae09e066e62f973
  folder: tutorials/rel_component/assets
  splits:
    train: annotations.jsonl
  files:
    annotations.jsonl:
      sha256: 1dca91ae77beb819198cc69979261e52f2cf80554a96b53c214ce78686bcfc35

ud_english_pud:
  repository: UniversalDependencies/UD_English-PUD
  commit: f16eba4ae7f3d161870ed320676c5088b8fa476c
  files:
    en_pud-ud-test.conllu:
      sha256: c80584f2bc2b31d5bada78a1136f9feec7ac49e5e18898db02dea434b5b8f0aa
