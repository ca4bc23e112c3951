import Foundation
import SecureStorage
import TestSupport
import Testing

@Suite struct SorterTests {
  @Test(arguments: [Int.max, 700, 3])
  func rowsThatDoNotFitInMemoryAreSortedAndSpilledEncrypted(limit: Int) throws {
    var random = SeededGenerator(seed: 3)
    let rows = (0..<3000).map { _ in Bytes("Quillhaven \(Int.random(in: 0..<2000, using: &random))".utf8) }
    let sorter = Sorter(keeping: limit, memoryBytes: 8000)
    try rows.forEach(sorter.add)

    let spills = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").map {
      "/proc/self/fd/\($0)"
    }
    .compactMap { path in
      (try? FileManager.default.destinationOfSymbolicLink(atPath: path)).map { (path, $0) }
    }
    .filter { $0.1.contains("/#") || $0.1.contains("/.secstore-") }
    let contents = spills.filter { $0.1.hasSuffix("(deleted)") }.compactMap {
      FileManager.default.contents(atPath: $0.0)
    }
    if limit > 3 { #expect(contents.contains { $0.count > 10_000 }) }
    #expect(contents.allSatisfy { $0.firstRange(of: Data("Quillhaven".utf8)) == nil })
    #expect(
      try sorter.sorted().take() == Array(Set(rows).sorted { $0.lexicographicallyPrecedes($1) }.prefix(limit))
    )
  }
}
