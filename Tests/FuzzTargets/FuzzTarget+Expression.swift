import Foundation
import Primitives
import SecureStorage

extension FuzzTarget {
  /// An expression that is accepted can be run, and finds the same with indexes as without.
  static let expression = FuzzTarget(name: "expression") {
    [
      #"a >= 2024-03-10T08:15+01:00 and not (b in (1, "x y", null) or c exists)"#,
      "c[a = 1 and b != true] or b like m%z or b contains 'ñ' or mentions k/1", "b matches bus and a < 1e3",
    ].map { Bytes("(\($0))".utf8) }
  } accepts: { input in
    guard let filter = try? Filter(expression: String(decoding: input, as: UTF8.self)) else { return false }
    let store = try searchedStore.get()
    do {
      let found = try ["indexed/", "plain/"].map { prefix in
        try store.find(Query(prefix: prefix, where: [filter], order: [.descending("a")], limit: 3)).map(
          \.json)
      }
      // Only `mentions` can tell the two copies apart.
      let text = String(decoding: input, as: UTF8.self).lowercased()
      guard found[0] == found[1] || text.contains("mentions") else { throw Violation() }
    } catch let error as StoreError where error.code.category == .input {
      // The fields of nested elements can add up to a path that is too long.
      return false
    }
    return true
  }

  private static let searchedStore = Result<SecureStore, any Error> {
    let store = try SecureStore.inMemory()
    let documents = [
      #"{"a":1,"b":"Muñoz bus"}"#, #"{"a":"2024-03-10T08:15:00Z","b":[1,true]}"#,
      #"{"a":["7",null],"b":null}"#,
      #"{"a":"2024","c":[{"a":1,"b":false}]}"#, "[]",
    ]
    for prefix in ["indexed/", "plain/"] {
      for (number, json) in documents.enumerated() {
        try store.saveJSON(Data(json.utf8), forKey: prefix + "\(number)")
      }
    }
    try store.addIndex(Index("a", prefix: "indexed/", field: "a"))
    try store.addIndex(Index("ba", prefix: "indexed/", fields: ["b", "a"]))
    try store.addIndex(Index("words", prefix: "indexed/", wordsOf: "b"))
    return store
  }
}
