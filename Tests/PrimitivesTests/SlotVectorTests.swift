import Foundation
import Primitives
import Testing

@Suite struct SlotVectorTests {
  func secret(_ hex: String) throws -> Secret { try Secret(bytes: #require(Bytes(hex: hex))) }

  /// The key pair is Alice's of RFC 7748; the box is from PyNaCl's tests/data/sealed_box_ref.txt.
  @Test func sealedBoxMatchesThePublishedOne() throws {
    let pair = try BoxKeyPair(
      privateHalf: secret("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"))
    #expect(pair.publicHalf.hex == "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")
    let plaintext = try secret(
      """
      be075fc53c81f2d5cf141316ebeb0c7b5228c52a4c62cbd44b66849b64244ffce5ecbaaf33bd751a1ac728d45e6c61296c\
      dc3c01233561f41db66cce314adb310e3be8250c46f06dceea3a7fa1348057e2f6556ad6b1318a024a838f21af1fde0489\
      77eb48f59ffd4924ca1c60902e52f0a089bc76897040e082f937763848645e0705
      """)
    let digits = """
      199c808806a62c1be56951023ad3396b0ce0ef2c5b9ca688ac96d2d06ca43f65d314400cc9bbefb23dd26f824c9cb553f8\
      1e8c894ea9a553f4d777c77b66d5a6925da3f5961c5f7147172db5597ac14210066ee3ee13e6230a9a9610e9cddbf24094\
      f54fbbf6694c08a436cec39ff5a373656d9584f4df9dd8c817e2e597540628d0ee21a6524a3fcf3eabdc0968390bd260a4\
      7366ead7f71cc2e774d411d96f3497c7e10291937bc16dc46a111686b85a8c86
      """
    var box = try #require(Bytes(hex: digits))
    #expect(try pair.open(box)?.matches(plaintext) == true)
    #expect(try BoxKeyPair.random().open(box) == nil)
    box[60] ^= 1
    #expect(try pair.open(box) == nil)
    #expect(try pair.open([]) == nil)
  }

  @Test func nothingIsSealedToAnUnusablePublicKey() throws {
    #expect(BoxKeyPair.seal(try Secret("x"), to: Bytes(repeating: 0, count: 32)) == nil)
    #expect(BoxKeyPair.seal(try Secret("x"), to: [9]) == nil)
  }

  /// From ruby-argon2's tests, which run the reference implementation with a 16-byte salt.
  @Test(arguments: [
    (256, "TCsNUutWgv3lowstIasFJbdiamKiq8qPUdz2wSvQ4rw="),
    (65536, "syf8TzB9pvMIGtFhvRATHW1nX43iP+FLaaTXnqpyMrY="),
  ])
  func argon2MatchesTheReference(memoryKiB: UInt32, expected: String) throws {
    let cost = try #require(Argon2(passes: 2, memoryKiB: memoryKiB))
    let key = try cost.deriveKey(from: Secret("password"), salt: Bytes("somesalt\0\0\0\0\0\0\0\0".utf8))
    #expect(key.withUnsafeBytes { Data($0).base64EncodedString() } == expected)
  }
}
