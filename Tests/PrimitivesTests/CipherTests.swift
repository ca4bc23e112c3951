import TestSupport
import Testing

@testable import Primitives

/// One implementation of AES-GCM, used for boxes of every size.
enum Implementation: CaseIterable {
  case libsodium, openSSL

  /// OpenSSL must be there wherever the tests run.
  static let available = allCases.filter { $0 == .openSSL || SodiumAESGCM() != nil }

  func key(_ secret: Secret) throws -> SealingKey {
    let choice =
      switch self {
      case .libsodium: CipherChoice(sodium: SodiumAESGCM()) { nil }
      case .openSSL: CipherChoice(sodium: nil) { OpenSSLAESGCM.shared }
      }
    return try SealingKey(secret, choice: choice)
  }
}

struct CipherTests {
  /// The last size takes OpenSSL two updates.
  @Test(arguments: [0, 1, 15, 16, 17, 287, 288, 1023, 4068, 1 << 20, 1 << 24 + 33])
  func eachImplementationOpensWhatTheOtherSealed(count: Int) throws {
    let secret = try Secret.random(count: 32)
    let keys = try Implementation.available.map { try $0.key(secret) }
    let plaintext = Random.bytes(count)
    for sealer in keys {
      let box = sealer.seal(plaintext, associatedData: [1, 2, 3])
      for opener in keys {
        let opensWhole = opener.open(box, associatedData: [1, 2, 3]) == plaintext
        let opensInPlace = opener.open(reusing: box, associatedData: [1, 2, 3]) == plaintext[...]
        #expect(opensWhole && opensInPlace)
      }
    }
  }

  @Test(arguments: Implementation.available) func anyChangeIsRefused(by implementation: Implementation) throws
  {
    let key = try implementation.key(.random(count: 32))
    let box = key.seal(Bytes(0..<40), associatedData: [7])
    for index in box.indices {
      var altered = box
      altered[index] ^= 1
      #expect(key.open(altered, associatedData: [7]) == nil)
      #expect(key.open(reusing: altered, associatedData: [7]) == nil)
      #expect(key.open(reusing: Bytes(box[..<index]), associatedData: [7]) == nil)
      #expect(key.open(Bytes(box[..<index]), associatedData: [7]) == nil)
    }
    #expect(key.open(box, associatedData: []) == nil)
    #expect(try implementation.key(.random(count: 32)).open(box, associatedData: [7]) == nil)
  }

  @Test func aWrongTagLeavesNoPlainTextBehindOpenSSL() throws {
    let cipher = try #require(OpenSSLAESGCM.shared)
    var (text, tag) = (Bytes(repeating: 7, count: 100), Bytes(repeating: 0, count: 16))
    var output = Bytes(repeating: 1, count: 100)
    let isAuthentic = Random.bytes(44).withUnsafeBytes { random in
      let inputs = AESGCMInputs(key: random.start, nonce: random.start + 32, associatedData: [])
      text.withUnsafeMutableBytes { cipher.encrypt($0, tag: &tag, with: inputs) }
      tag[0] ^= 1
      return text.withUnsafeBytes { cipher.decrypt($0, tag: tag, with: inputs, into: &output) }
    }
    #expect(!isAuthentic)
    #expect(output == Bytes(repeating: 0, count: 100))
  }

  /// The 12 MiB cross the point at which OpenSSL takes over.
  @Test func tasksShareOneKeyWhileTheImplementationChanges() async throws {
    let choice = CipherChoice(sodium: SodiumAESGCM()) { OpenSSLAESGCM.shared }
    let key = try SealingKey(.random(count: 32), choice: choice)
    await withTaskGroup { group in
      for task in UInt8(0)..<8 {
        group.addTask {
          let plaintext = Bytes(repeating: task, count: 4096)
          let boxes = (0..<192).map { _ in key.seal(plaintext, associatedData: [task]) }
          #expect(boxes.allSatisfy { key.open($0, associatedData: [task]) == plaintext })
        }
      }
    }
  }

  @Test func openSSLStartsOnlyOnceLargeBoxesHaveAddedUp() throws {
    let loads = Locked(0)
    let choice = CipherChoice(sodium: OpenSSLAESGCM.shared) {
      loads.withLock { $0 += 1 }
      return OpenSSLAESGCM.shared
    }
    _ = try choice.basic()
    for _ in 0..<5000 { _ = choice.faster(forByteCount: 1023) }
    for _ in 0..<1023 { _ = choice.faster(forByteCount: 4096) }
    #expect(loads.withLock { $0 } == 0)
    #expect(choice.faster(forByteCount: 4096) is OpenSSLAESGCM)
    #expect(choice.faster(forByteCount: 1024) is OpenSSLAESGCM)
    #expect(choice.faster(forByteCount: 1023) == nil)
  }
}
