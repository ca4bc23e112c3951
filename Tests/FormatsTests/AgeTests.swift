import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

struct AgeTests {
  private func encrypt(_ plaintext: Bytes, for audience: Age.Audience) throws -> Bytes {
    var file = Bytes()
    let writer = try AgeWriter(to: ClosureSink { file.append(raw: $0) }, for: audience)
    try writer.write(plaintext)
    try writer.finish()
    return file
  }

  private func decrypt(_ file: Bytes, with key: Age.Key) throws -> Bytes {
    let input = InputBuffer(try AgeReader(from: MemorySource(file, pieceLength: 5000), name: "f", key: key))
    try input.fill(file.count + 1)
    return input.unread.copied
  }

  @Test(arguments: [0, 1, 65535, 65536, 65537, 131_072])
  func agreesWithAgeOnRecipients(length: Int) throws {
    let age = try AgeTool()
    let other = try AgeTool()
    let plaintext = Random.bytes(length)
    let ours = try encrypt(plaintext, for: .recipients([other.recipient, age.recipient].map(Age.recipient)))
    #expect(try age.decrypt(Data(ours)) == Data(plaintext))
    let theirs = try Bytes(age.encrypt(Data(plaintext)))
    #expect(try decrypt(theirs, with: .identities(Age.identities(in: age.identity))) == plaintext)
    let stranger = try Age.Key.identities(Age.identities(in: other.identity))
    #expect(failure { try decrypt(theirs, with: stranger) }?.code == .wrongBackupSecret)
  }

  @Test func agreesWithAgeOnPassphrases() throws {
    let age = try AgeTool()
    let plaintext = Random.bytes(100)
    let ours = try encrypt(plaintext, for: .passphrase(Secret("two words"), workFactor: 10))
    #expect(try age.decrypt(Data(ours), passphrase: "two words") == Data(plaintext))
    let theirs = try Bytes(age.encrypt(Data(plaintext), passphrase: "two words"))
    #expect(try decrypt(theirs, with: .passphrase(Secret("two words"))) == plaintext)
  }

  @Test(arguments: [("caf\u{E9}", "cafe\u{301}"), ("cafe\u{301}", "caf\u{E9}")])
  func triesBothSpellingsOfAPassphrase(set: String, given: String) throws {
    let file = try encrypt([1], for: .passphrase(Secret(set), workFactor: 2))
    #expect(try decrypt(file, with: .passphrase(Secret(given))) == [1])
    #expect(failure { try decrypt(file, with: .passphrase(Secret("cafe"))) }?.code == .wrongBackupSecret)
  }

  @Test func noticesEveryCutAndEveryChangedByte() throws {
    let pair = try BoxKeyPair.random()
    let file = try encrypt([1, 2, 3], for: .recipients([pair.publicHalf]))
    for offset in file.indices {
      var altered = file
      altered[offset] ^= 1
      let code = failure { try decrypt(altered, with: .identities([pair])) }?.code
      #expect(code == .backupDamaged || code == .wrongBackupSecret, "byte \(offset)")
      #expect(
        failure { try decrypt(Bytes(file[..<offset]), with: .identities([pair])) }?.code == .backupDamaged)
    }
    #expect(failure { try decrypt(file + [0], with: .identities([pair])) }?.code == .backupDamaged)
  }

  @Test func noticesACutBetweenChunks() throws {
    let pair = try BoxKeyPair.random()
    let file = try encrypt(Random.bytes(65537), for: .recipients([pair.publicHalf]))
    #expect(failure { try decrypt(file.dropLast(17), with: .identities([pair])) }?.code == .backupDamaged)
  }

  @Test func refusesAnExcessiveWorkFactor() throws {
    var file = try encrypt([], for: .passphrase(Secret("p"), workFactor: 10))
    file.replace(Bytes(" 10\n".utf8), with: Bytes(" 23\n".utf8), maxReplacements: 1)
    #expect(failure { try decrypt(file, with: .passphrase(Secret("p"))) }?.code == .limitExceeded)
  }

  @Test func refusesMistypedKeys() throws {
    let age = try AgeTool()
    let mistyped = age.recipient.dropLast() + (age.recipient.last == "q" ? "p" : "q")
    for text in [String(mistyped), String(age.recipient.dropLast()), ""] {
      #expect(failure { try Age.recipient(text) }?.code == .invalidArgument)
    }
    #expect(failure { try Age.identities(in: Secret(age.recipient)) }?.code == .invalidArgument)
    let lowOrder = Bytes(repeating: 0, count: 32)
    #expect(failure { try encrypt([], for: .recipients([lowOrder])) }?.code == .invalidArgument)
  }

  @Test(arguments: [
    ("-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaA==\n-----END OPENSSH PRIVATE KEY-----", "an SSH key"),
    ("AGE-SECRET-KEY-PQ-1QQQQ", "a post-quantum key"), ("AGE-PLUGIN-YUBIKEY-1QQQQ", "a plugin's key"),
    ("-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----", "an encrypted identity"),
  ])
  func anIdentityOfAnotherKindIsNamedOrPassedOver(other: String, name: String) throws {
    #expect(failure { try Age.identities(in: Secret(other)) }?.message.contains(name) == true)
    let age = try AgeTool()
    let mixed = try Secret(joining: [Secret(other + "\n"), age.identity, Secret(other)])
    #expect(try Age.identities(in: mixed).map(\.publicHalf) == [Age.recipient(age.recipient)])
    let mistyped = try Secret(joining: [age.identity, Secret("AGE-SECRET-KEY-1QQQQ")])
    #expect(failure { try Age.identities(in: mistyped) }?.message.contains("mistyped") == true)
  }

  @Test func anEncryptedIdentityAndOtherRecipientsAreNamed() throws {
    let file = try encrypt([1], for: .passphrase(Secret("p"), workFactor: 10))
    #expect(failure { try Age.identities(in: Secret(bytes: file)) }?.hint.contains("age -d") == true)
    for (text, name) in [
      ("ssh-ed25519 AAAA", "SSH"), ("age1pq1qqqq", "post-quantum"), ("AGE-SECRET-KEY-1QQ", "secret"),
    ] {
      #expect(failure { try Age.recipient(text) }?.message.contains(name) == true)
    }
  }
}
