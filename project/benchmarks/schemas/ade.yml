types:
  Drug:
    says: ["{mention} is a drug."]
    examples: [aspirin, lithium, interferon alpha, methotrexate, amoxicillin]
  Adverse-Effect:
    says: ["{mention} is a medical condition."]
    examples: [rash, acute renal failure, seizures, hepatitis, severe thrombocytopenia]
relations:
  Adverse-Effect:
    head: [Adverse-Effect]
    tail: [Drug]
    says: ["{tail} caused {head}."]
    rivals: ["{tail} was given to treat {head}."]
