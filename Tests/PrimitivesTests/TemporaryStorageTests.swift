import Primitives
import TestSupport
import Testing

struct TemporaryStorageTests {
  @Test(arguments: [0, 40_000, 1 << 20]) func aSpoolGivesBackAnyStretch(memoryBytes: Int) throws {
    var random = SeededGenerator(seed: 1)
    let spool = Spool(memoryBytes: memoryBytes)
    var model = Bytes()
    // More blocks than the cache holds.
    for round in 0..<200 {
      let piece = Bytes(repeating: UInt8(round), count: Int.random(in: 0..<30_000, using: &random))
      try spool.append(piece)
      model += piece
      let (start, length) = (
        Int.random(in: 0...model.count, using: &random), Int.random(in: 0..<20_000, using: &random)
      )
      let isSame = try spool.read(length, at: start).withUnsafeBytes { found in
        SHA256.hash(Bytes(found)) == SHA256.hash(Bytes(model[start..<min(model.count, start + length)]))
      }
      #expect(isSame)
    }
    #expect(try SHA256.hash(spool.read(.max, at: 0)) == SHA256.hash(model))
  }

  @Test(arguments: [0, 1 << 20]) func aDigestTableAgreesWithADictionary(memoryBytes: Int) throws {
    var random = SeededGenerator(seed: 2)
    let table = DigestTable(memoryBytes: memoryBytes)
    var model: [Bytes: Int] = [:]
    for value in 0..<12_000 {
      let key = Bytes(String(Int.random(in: 0..<20_000, using: &random)).utf8)
      try #require(table.update(value, for: key) == model.updateValue(value, forKey: key))
    }
    for key in (0..<20_000).map({ Bytes(String($0).utf8) }) {
      try #require(table.value(for: key) == model[key])
    }
  }
}
