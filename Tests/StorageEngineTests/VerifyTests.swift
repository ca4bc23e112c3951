import Foundation
import Primitives
import StorageEngine
import Testing

struct VerifyTests {
  @Test(arguments: [("catalog/head", 100), ("catalog/journal", 4200), ("store.json", 10), ("store.json", 25)])
  func anOpenHandleFindsDamageToFilesThatItHasAlreadyRead(name: String, offset: Int) throws {
    var place = try EnginePlace()
    place.configuration.tuning = Tuning()
    try place.use { database in
      try database.put("record", 1)
      #expect(try database.verify().isClean)
      try place.flip(name, at: offset)
      #expect(try database.verify().catalogDamage.count == 1)
    }
  }
}
