import Foundation
import TestSupport
import Testing

/// What the compiler cannot check of the engine's boundary.
@Suite struct BoundaryTests {
  let engine: [String]
  let others: [(path: String, text: String)]

  init() throws {
    let sources = Samples.repository.appending(path: "Sources")
    let files = try FileManager.default.subpathsOfDirectory(atPath: sources.path)
      .filter { $0.hasSuffix(".swift") }
      .map { (path: $0, text: try String(contentsOf: sources.appending(path: $0), encoding: .utf8)) }
    engine = files.filter { $0.path.hasPrefix("StorageEngine/") }.map(\.text)
    others = files.filter { !$0.path.hasPrefix("StorageEngine/") }
  }

  @Test func noModuleExtendsTheEnginesTypes() {
    let types = Set(
      engine.flatMap { $0.matches(of: /\npackage (?:final class|struct|enum|protocol) (\w+)/).map(\.1) })
    #expect(types.isSuperset(of: ["Database", "WriteTransaction", "Catalog"]))
    for (path, text) in others {
      #expect(types.isDisjoint(with: text.matches(of: /\nextension (\w+)/).map(\.1)), "\(path)")
    }
  }

  @Test func onePageListsTheWholeSurface() throws {
    let page = try String(contentsOf: Samples.repository.appending(path: "docs/engine.md"), encoding: .utf8)
    let declaration =
      /\n *(?:package|public) [^\n]*?\b(?:func|var|let|class|struct|enum|protocol|typealias) (\w+)/
    let names = Set(engine.flatMap { $0.matches(of: declaration).map(\.1) })
    #expect(names.isSuperset(of: ["Database", "beginRead", "recordCount"]))
    #expect(names.subtracting(page.matches(of: /`(\w+)`/).map(\.1)) == [])
    #expect(page.count { $0 == "\n" } <= 50)
  }
}
