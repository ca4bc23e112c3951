import Foundation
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

  @Test(arguments: [32, 1000]) func aSecretsMemoryIsMarkedToStayOutOfCoreDumps(count: Int) throws {
    let secret = try Secret(String(repeating: "a", count: count))
    let address = secret.withUnsafeBytes { UInt(bitPattern: $0.baseAddress) }
    // Foundation's other ways to read stop after one block of a file that claims to be empty.
    let file = try FileHandle(forReadingFrom: URL(filePath: "/proc/self/smaps"))
    var content = Data()
    while let part = try file.read(upToCount: 4096), !part.isEmpty { content += part }
    let lines = String(decoding: content, as: UTF8.self).split(separator: "\n")
    let mapping = lines.drop { line in
      let bounds = line.prefix { $0 != " " }.split(separator: "-").compactMap { UInt($0, radix: 16) }
      return !(bounds.count == 2 && bounds[0] <= address && address < bounds[1])
    }
    let flags = try #require(mapping.first { $0.hasPrefix("VmFlags:") }).split(separator: " ")
    withExtendedLifetime(secret) { #expect(flags.contains("dd")) }
  }
}
