// A part of each processor's page.S, which puts it right after the key page.

// The AES-128 key schedule of the all-zero key, rounds 1 to 10. Round 0 is that
// key itself, and adds nothing.
SYMBOL __hauberk_round_keys, @object
  .octa 0x63636362636363626363636263636362
  .octa 0xaafbfbf9c998989baafbfbf9c998989b
  .octa 0x99ac0f0b3357f4f2facf6c6950349790
  .octa 0x2bee917eb2429e7581156a877bda06ee
  .octa 0x90924bf3bb7cda8d093e44f8882b2e7f
  .octa 0xa79bb46a3709ff998c752514854b61ec
  .octa 0x9bf01bc63c6bafac0b62503587177521
  .octa 0x9ffa1d51040a06973861a93b3303f90e
  .octa 0x4149664cdeb37b1ddab97d8ae2d8d4b1
  .octa 0x8e188f6fcf51e92311e2923ecb5befb4
  .size __hauberk_round_keys, ROUND_KEYS_SIZE
