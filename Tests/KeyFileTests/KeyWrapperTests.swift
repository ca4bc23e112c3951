import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

/// The example in docs/guides/keys.md.
struct ServiceWrapper: KeyWrapper {
  let kind = "com.example.kms"
  let client: KeyService

  func wrap(_ key: Secret) throws -> Data { try key.withUnsafeBytes { try client.encrypt($0) } }

  func unwrap(_ wrapped: Data) throws -> Secret {
    var key = try client.decrypt(wrapped)
    defer { key.resetBytes(in: 0..<key.count) }
    return try Secret(bytes: key)
  }
}

/// What an embedder's key management service does: it encrypts under a key that it never gives out.
struct KeyService: Sendable {
  struct AccessDenied: Error {}

  private let key: SealingKey

  init() throws { key = try SealingKey(.random(count: 32)) }

  func encrypt(_ bytes: UnsafeRawBufferPointer) throws -> Data {
    Data(key.seal(Bytes(bytes), associatedData: []))
  }

  func decrypt(_ data: Data) throws -> Data {
    guard let bytes = key.open(Bytes(data), associatedData: []) else { throw AccessDenied() }
    return Data(bytes)
  }
}

/// Stores the key openly, padded or cut to a length.
struct PaddingWrapper: KeyWrapper {
  var kind = "padding"
  let length: Int

  func wrap(_ key: Secret) -> Data { key.withUnsafeBytes { (Data($0) + Data(count: length)).prefix(length) } }
  func unwrap(_ wrapped: Data) throws -> Secret { try Secret(bytes: wrapped.prefix(32)) }
}

@Suite struct KeyWrapperTests {
  let place: KeyPlace
  let wrapper: ServiceWrapper

  init() throws {
    place = try KeyPlace()
    wrapper = ServiceWrapper(client: try KeyService())
  }

  @Test func anEmbeddersSlotOpensAlsoAfterARotationWithoutIt() throws {
    _ = try place.create(.custom(wrapper)).addSlot(.cheap("spare"))
    let rotated = try place.open(passphrase: "spare")
    _ = try rotated.addGeneration()
    let opened = try place.open(Credentials(wrappers: [wrapper]))
    #expect(opened.spelled == rotated.spelled)
    #expect(opened.slots.map(\.kind.name) == ["com.example.kms", "passphrase"])
  }

  @Test func withoutItsWrapperOrWithAFailingOneItSaysWhy() throws {
    try place.create(.custom(wrapper))
    #expect(try place.refusal { try place.open() }?.message.contains("com.example.kms") == true)
    let error = try place.refusal {
      try place.open(Credentials(wrappers: [ServiceWrapper(client: KeyService())]))
    }
    #expect(error?.code == .slotUnavailable)
    #expect(error?.message.contains("AccessDenied") == true)
  }

  @Test func credentialsThatBringAGuardNeverMeanAFileSlot() throws {
    let secret = try Secret("2468")
    let all = [
      Credentials(), Credentials(passphrase: secret), Credentials(pin: secret),
      Credentials(wrappers: [wrapper]),
    ]
    #expect(
      try all.map { try NewSlot(openedBy: $0).kind.name } == ["file", "passphrase", "tpm", wrapper.kind])
    #expect(
      failure { try NewSlot(openedBy: Credentials(askPassphrase: { nil })) }?.code == .passphraseRequired)
  }

  @Test func aSlotThatWouldNotOpenIsNotAdded() throws {
    let keys = try place.create()
    #expect(
      try place.refusal { try keys.addSlot(.custom(PaddingWrapper(length: 31))) }?.code == .slotUnavailable)
    #expect(
      try place.refusal { try keys.addSlot(.custom(PaddingWrapper(length: 8001))) }?.code == .limitExceeded)
  }

  @Test(arguments: ["", "file", "KMS", "a\u{1B}[2J", String(repeating: "a", count: 65)])
  func aKindMustBePlainAndItsOwn(kind: String) throws {
    #expect(
      try place.refusal { try place.create(.custom(PaddingWrapper(kind: kind, length: 32))) }?.code
        == .invalidArgument)
  }
}
