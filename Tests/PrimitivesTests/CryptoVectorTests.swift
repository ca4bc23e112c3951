import TestSupport
import Testing

@testable import Primitives

@Suite(.enabled(if: Samples.areAvailable, "../shared/samples is absent")) struct CryptoVectorTests {
  struct CipherCase: Decodable {
    let id, operation, key, nonce, aad, ciphertext, tag: String
    let plaintext: String?
  }

  struct DerivationCase: Decodable {
    let ikm, salt, info, okm: String
    let length: Int
  }

  func bytes(_ hex: String) throws -> Bytes { try #require(Bytes(hex: hex)) }

  @Test(arguments: Implementation.available) func aesGCMMatchesNIST(in implementation: Implementation) throws
  {
    let cases = try Samples.cases("aes-256-gcm.json", as: CipherCase.self)
    #expect(cases.count == 750)
    #expect(cases.count { $0.plaintext == nil } == 191)
    for vector in cases {
      let key = try implementation.key(Secret(bytes: bytes(vector.key)))
      let box = try bytes(vector.nonce + vector.ciphertext + vector.tag)
      let associatedData = try bytes(vector.aad)
      #expect(key.open(box, associatedData: associatedData)?.hex == vector.plaintext, "\(vector.id)")
      guard let plaintext = try vector.plaintext.map(bytes) else { continue }
      let sealed = key.seal(
        count: plaintext.count, associatedData: associatedData, nonce: { $0.copyBytes(from: box.prefix(12)) },
        fill: { $0.copyBytes(from: plaintext) })
      #expect(sealed == box, "\(vector.id)")
    }
  }

  @Test func hkdfMatchesRFC5869() throws {
    let cases = try Samples.cases("hkdf-sha256.json", as: DerivationCase.self)
    #expect(cases.count == 3)
    for vector in cases {
      let output = try HKDF.derive(
        from: Secret(bytes: bytes(vector.ikm)), salt: bytes(vector.salt), info: bytes(vector.info),
        count: vector.length)
      #expect(output.withUnsafeBytes { $0.hex } == vector.okm)
    }
  }
}
