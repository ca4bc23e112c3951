import Foundation
import SecureStorage

/// One measurement of queries, for `Benchmarks/queries.py`. The store is open before the clock starts.
struct QueryWork {
  private static let prefix: String = "reading/"
  private static let pageSize: Int = 50

  private let directory: URL
  private let store: SecureStore

  init(in directory: URL) throws {
    self.directory = directory
    store = try SecureStore.open(
      at: directory.appending(path: "store"), keyFile: directory.appending(path: "keys/store.key"),
      createIfMissing: true)
  }

  /// The seconds that one round takes, and how many records its answer has.
  func run(_ work: String, children: Int, rounds: Int) throws -> (seconds: Double, found: Int) {
    defer { try? store.close() }
    let round = try round(of: work, children: children)
    let stopwatch = Stopwatch()
    let found = try (0..<rounds).map { try round($0 % children) }
    return (stopwatch.seconds / Double(rounds), found.first ?? 0)
  }

  private func round(of work: String, children: Int) throws -> (_ child: Int) throws -> Int {
    switch work {
    case "load":
      return { _ in try load() }
    case "index":
      return { _ in
        try store.addIndex(Index("timeline", prefix: Self.prefix, fields: ["child", "at"]))
        try store.addIndex(Index("notes", prefix: Self.prefix, wordsOf: "note"))
        return try store.indexes().count
      }
    case "first-page":
      return { try store.find(timeline(of: $0)).count }
    case "hundredth-page":
      let pages = try (0..<children).map { child in
        var query = timeline(of: child)
        query.limit = 99 * Self.pageSize
        query.cursor = try store.find(query).cursor
        query.limit = Self.pageSize
        return query
      }
      return { try store.find(pages[$0]).count }
    case "count":
      return { try store.count(withPrefix: Self.prefix, where: timeline(of: $0).filters) }
    case "word":
      return { _ in
        try store.find(Query(prefix: Self.prefix, where: [Filter("note", matches: "seizure")])).count
      }
    case "scan":
      return { _ in try store.count(withPrefix: Self.prefix, where: [Filter("score", .greater, 98)]) }
    default: throw WrongResult()
    }
  }

  private func timeline(of child: Int) -> Query {
    Query(
      prefix: Self.prefix, where: [Filter("child", .equal, "child-\(child)")], order: [.descending("at")],
      limit: Self.pageSize)
  }

  private func load() throws -> Int {
    _ = try store.importRecords(from: [.file(directory.appending(path: "readings.jsonl"))])
    return try store.count(where: [])
  }
}
