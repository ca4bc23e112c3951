import Foundation
import Sync
import Testing

@Suite struct IndexSyncTests {
  @Test func receivedRecordsAreIndexedAndAClashBecomesAConflict() throws {
    let folder = try Folder()
    let (first, second) = try folder.pair()
    try second.store.addIndex(Index("slot", fields: ["room", "day"], isUnique: true))
    try second.store.addIndex(Index("words", wordsOf: "note"))
    try first.put("theirs", #"{"room":"a","day":1}"#)
    try first.put("many", #"{"room":\#(Array(0..<40)),"day":\#(Array(0..<40))}"#)
    try first.put("free", #"{"room":"a","day":2,"note":"Loud bus"}"#)
    try second.put("mine", #"{"room":"a","day":1}"#)
    try first.sync()
    try second.sync()

    #expect(try second.store.find(where: [Filter("note", matches: "bus")]).map(\.key) == ["free"])
    #expect(try second.store.find(where: [Filter("room", .equal, "a")]).map(\.key) == ["free", "mine"])
    #expect(try second.conflicts().keys.sorted() == ["many", "theirs"])
    #expect(try second.store.verify().problems == [])
  }
}
