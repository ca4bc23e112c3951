import Foundation
import Primitives
import TestSupport
import Testing

@testable import KeyFile

@Suite struct FormatTests {
  static let hasPython = FileManager.default.fileExists(atPath: "/usr/lib/python3/dist-packages/nacl")

  let place: KeyPlace
  let keys: MasterKeys
  let image: Bytes

  init() throws {
    place = try KeyPlace()
    keys = try place.create(.cheap("caf\u{E9}"))
    _ = try (keys.addSlot(.file), keys.addGeneration())
    image = try place.read()
  }

  func opening(_ bytes: Bytes) throws -> StoreError? {
    try place.write(bytes)
    return failure { try place.open(passphrase: "caf\u{E9}") }
  }

  @Test func everyFlippedByteAndEveryCutIsDamage() throws {
    for index in image.indices {
      var flipped = image
      flipped[index] ^= 1 << (index % 8)
      #expect(try opening(flipped)?.code == .keyDamaged, "byte \(index)")
      #expect(try opening(Bytes(image[..<index]))?.code == .keyDamaged, "length \(index)")
    }
    #expect(try opening(image + [0x0A])?.code == .keyDamaged)
    #expect(try opening(image) == nil)
  }

  @Test func noByteCanBeAlteredOnPurposeEither() throws {
    for index in 0..<image.count - 32 {
      var altered = image
      altered[index] ^= 2
      #expect(try opening(altered.resummed)?.code.category == .key, "byte \(index)")
    }
  }

  @Test func aLaterFormatIsNotCalledDamaged() throws {
    var later = image
    later[13] = 2
    #expect(try opening(later.resummed)?.code == .keyFormatUnsupported)
  }

  @Test func aHugeFileIsRefusedUnread() throws {
    truncate(place.url.path, 1 << 36)
    #expect(failure { try place.open() }?.code == .keyDamaged)
  }

  @Test(
    arguments: [(0, 8), (1, 0), (17, 8), (.max, .max), (1, (1 << 20) + 1), (5, 1 << 20)] as [(UInt32, UInt32)]
  )
  func absurdArgon2ParametersAreRefused(passes: UInt32, memoryKiB: UInt32) throws {
    var cost = Bytes()
    cost.append(integer: passes)
    cost.append(integer: memoryKiB)
    var altered = image
    altered.replaceSubrange(try #require(image.firstRange(of: [0, 0, 0, 1, 0, 0, 0, 8])), with: cost)
    #expect(throws: KeyFileDefect.absurdCost) { try SealedKeyFile(parsing: Secret(bytes: altered.resummed)) }
  }

  /// Whatever the parser accepts is written back byte for byte, so no two files mean the same.
  @Test(arguments: [1, 2] as [UInt64]) func mutatedFilesAreRefusedOrRoundTrip(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    var accepted = 0
    for _ in 0..<1000 {
      var bytes = image
      for _ in 0..<Int.random(in: 1...3, using: &random) {
        let start = Int.random(in: 14..<bytes.count - 40, using: &random)
        let length = Int.random(in: 0...8, using: &random)
        let filler = [0, 0xFF, UInt8.random(in: 0...255, using: &random)].randomElement(using: &random) ?? 0
        let newLength = Bool.random(using: &random) ? length : Int.random(in: 0...8, using: &random)
        bytes.replaceSubrange(start..<start + length, with: Bytes(repeating: filler, count: newLength))
      }
      let mutated = try Secret(bytes: bytes.resummed)
      do {
        let file = try SealedKeyFile(parsing: mutated)
        let again = try SealedKeyFile.image(storeID: file.storeID, serial: file.serial, entries: file.entries)
        { _ in file.roster }
        #expect(again.matches(mutated))
        accepted += 1
      } catch is KeyFileDefect {}
    }
    #expect((100..<900).contains(accepted))
  }

  @Test(.enabled(if: hasPython, "python3-nacl is not installed"), arguments: [true, false])
  func aReaderWrittenFromTheDocumentGetsTheKeys(byPassphrase: Bool) throws {
    struct Result: Decodable {
      let store: UUID
      let serial: UInt64
      let keys: [String: String]
    }
    let python = Subprocess(
      "python3", providedBy: "python3", timeLimit: .seconds(120), environment: ["PATH": "/usr/bin"])
    let reader = Samples.repository.appending(path: "Tests/Readers/read_key_file.py").path
    let outcome = try python.run(
      [reader, place.url.path] + (byPassphrase ? ["/dev/stdin"] : []), input: Bytes("cafe\u{301}".utf8))
    try #require(outcome.status == 0, "\(outcome.errors)")
    let result = try JSONDecoder().decode(Result.self, from: Data(outcome.output))
    #expect(result.store == place.storeID && result.serial == 3)
    #expect(result.keys == ["1": keys.spelled[1], "2": keys.spelled[2]])
  }
}
