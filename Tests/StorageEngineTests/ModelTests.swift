import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

@Suite struct ModelTests {
  /// Two handles, on tiny pages, against a dictionary.
  @Test(arguments: 1...4 as ClosedRange<UInt64>) func theStoreBehavesAsADictionary(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    var place = try EnginePlace()
    place.configuration.fileSystem = MemoryFileSystem()
    place.configuration.onWarning = { Issue.record($0) }
    var handles = [try place.open(), try place.open()]
    var model: [String: Int] = [:]
    func keys(in catalog: Catalog, withPrefix prefix: String) throws -> [String] {
      try catalog.entities(under: Address(.record, key: prefix)).take().map(\.address.key)
    }
    for step in 0..<80 {
      let side = Int.random(in: 0...1, using: &random)
      let deletesMostly = step % 40 > 28
      try handles[side].write { transaction in
        for _ in 0..<([1, 1, 2, 8, 90].randomElement(using: &random) ?? 1) {
          let number = Int.random(in: 0..<150, using: &random)
          let key = "\(number)" + String(repeating: "-", count: number % 50 == 0 ? 400 : number % 7)
          if Int.random(in: 0..<10, using: &random) < (deletesMostly ? 10 : 2) {
            #expect(
              try transaction.delete(Address(.record, key: key)) == (model.removeValue(forKey: key) != nil))
          } else {
            try transaction.put(key, step)
            model[key] = step
          }
        }
        #expect(
          try keys(in: transaction.catalog, withPrefix: "1")
            == model.keys.filter { $0.hasPrefix("1") }.sorted())
      }
      if step % 13 == 0 {
        handles[side].close()
        handles[side] = try place.open()
      }
      if step == 50 { _ = try handles[side].rotate(progress: nil) }
      #expect(try handles[1 - side].read { try keys(in: $0.catalog, withPrefix: "") } == model.keys.sorted())
    }
    for handle in handles { handle.close() }
    try place.use { database throws in
      #expect(try database.numbers() == model)
      #expect(try database.read(\.totals.recordCount) == model.count)
      #expect(try database.verify().isClean)
    }
  }
}
