import Primitives
import TestSupport
import Testing

@Suite struct SecretTests {
  @Test func cannotBePrinted() throws {
    let secret = try Secret("hunter2")
    var dumped = ""
    dump(secret, to: &dumped)
    #expect("\(secret) \(String(reflecting: secret)) \(dumped)" == "[REDACTED] [REDACTED] - [REDACTED] #0\n")
  }

  @Test func composedAndDecomposedSpellingsMatchOnceNormalized() throws {
    let (composed, decomposed) = (try Secret("caf\u{E9}"), try Secret("cafe\u{301}"))
    #expect(!composed.matches(decomposed))
    #expect(try composed.normalized().matches(decomposed.normalized()))
  }

  @Test func passphraseOverTheLimitIsRefused() throws {
    #expect(try Secret(String(repeating: "a", count: 1024)).normalized().count == 1024)
    #expect(failure { try Secret(String(repeating: "a", count: 1025)).normalized() }?.code == .limitExceeded)
  }

  @Test func moreKeysThanLibsodiumHasBlocksCanLiveAtOnce() throws {
    let keys = try (0..<20_000).map { _ in try MasterKey.random() }
    #expect(Set(keys.map { $0.secret.withUnsafeBytes { $0.hex } }).count == 20_000)
  }
}
