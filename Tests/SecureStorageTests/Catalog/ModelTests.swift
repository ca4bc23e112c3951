import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct ModelTests {
  /// Two handles, on tiny pages, against a dictionary.
  @Test(arguments: 1...4 as ClosedRange<UInt64>) func theStoreBehavesAsADictionary(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    var place = try ScratchStore(tuning: .tiny)
    place.options.fileSystem = MemoryFileSystem()
    place.options.onWarning = { Issue.record($0) }
    var handles = [try place.open(), try place.open()]
    var model: [String: Int] = [:]
    for step in 0..<80 {
      let side = Int.random(in: 0...1, using: &random)
      let deletesMostly = step % 40 > 28
      try handles[side].transaction { tx in
        for _ in 0..<([1, 1, 2, 8, 90].randomElement(using: &random) ?? 1) {
          let number = Int.random(in: 0..<150, using: &random)
          let key = "\(number)" + String(repeating: "-", count: number % 50 == 0 ? 400 : number % 7)
          if Int.random(in: 0..<10, using: &random) < (deletesMostly ? 10 : 2) {
            #expect(try tx.delete(forKey: key) == (model.removeValue(forKey: key) != nil))
          } else {
            try tx.save(step, forKey: key)
            model[key] = step
          }
        }
        #expect(try tx.keys(withPrefix: "1") == model.keys.filter { $0.hasPrefix("1") }.sorted())
      }
      if step % 13 == 0 {
        try handles[side].close()
        handles[side] = try place.open()
      }
      if step == 50 { try handles[side].rotate() }
      #expect(try handles[1 - side].keys() == model.keys.sorted())
    }
    for handle in handles { try handle.close() }
    try place.use { store throws in
      var stored: [String: Int] = [:]
      try store.snapshot { try $0.forEachRecord { stored[$0.key] = try $0.decode(Int.self) } }
      #expect(stored == model)
      #expect(try store.status().recordCount == model.count)
      let verification = try store.verify()
      #expect(verification.problems == [] && verification.strays == [])
    }
  }
}
