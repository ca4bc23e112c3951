import Foundation
import Primitives
import StoreTestSupport
import TestSupport
import Testing

@testable import SecureStorage

@Suite struct StoredFileTests {
  /// Part of the format.
  static let chunk = 1_044_480
  var place: ScratchStore

  init() throws {
    place = try ScratchStore()
    place.options.tuning.uploadBatchCount = 1
  }

  /// No two chunks of it are alike.
  static func sample(_ count: Int) -> Data {
    var data = Data(count: count)
    for offset in stride(from: 0, to: count, by: 1021) { data[offset] = UInt8(offset % 251) + 1 }
    return data
  }

  func chunkFiles(_ store: SecureStore) throws -> [URL] {
    try store.opened().database.read { try $0.catalog.entities(of: Keyspaces.chunk).take() }
      .map { place.directory.appending(path: RecordInfo($0).file) }
  }

  @Test(arguments: [0, 1, chunk - 1, chunk, chunk + 1, 3 * chunk]) func aFileComesBackAsItWas(size: Int)
    throws
  {
    let data = Self.sample(size)
    let saved = try place.use {
      try $0.saveFile(from: .data(data), forKey: "scan", name: "knée.dcm", type: "image/x")
    }
    try place.use { store throws in
      #expect(try store.loadFile(forKey: "scan") == data)
      #expect(try store.fileInfo(forKey: "scan") == saved)
      #expect(saved.size == size && saved.name == "knée.dcm" && saved.sha256 == SHA256.hash(Bytes(data)).hex)
      #expect(try store.keys() == ["scan"] && store.verify().isSound)
    }
  }

  @Test func aRangeReadsOnlyItsOwnChunks() throws {
    let (store, data) = (try place.open(), Self.sample(3 * Self.chunk))
    try store.saveFile(from: .data(data), forKey: "video")
    try ScratchStore.flip(chunkFiles(store)[0])
    for range in [
      Self.chunk..<Self.chunk + 1, 2 * Self.chunk - 5..<2 * Self.chunk + 5, data.count - 3..<data.count + 9,
    ] {
      #expect(try store.loadFile(forKey: "video", range: range) == data[range.clamped(to: data.indices)])
    }
    #expect(failure { try store.loadFile(forKey: "video", range: 0..<1) as Any }?.code == .recordDamaged)
  }

  @Test func aLargeFileTakesUnderThreePercentMoreRoom() throws {
    let (store, size) = (try place.open(), 4 * Self.chunk)
    try store.saveFile(from: .data(Self.sample(size)), forKey: "video")
    #expect(try chunkFiles(store).map { try Data(contentsOf: $0).count }.reduce(0, +) < size * 103 / 100)
  }

  @Test(arguments: ["alter", "swap", "remove", "cut", "foreign"]) func aTamperedChunkIsNeverOutput(
    attack: String
  ) throws {
    let data = Self.sample(3 * Self.chunk)
    let files = try place.use { store in
      for key in ["a", "b"] { try store.saveFile(from: .data(data), forKey: key) }
      return try chunkFiles(store)
    }
    let contents = try files.map { try Data(contentsOf: $0) }
    switch attack {
    case "alter": try ScratchStore.flip(files[1], at: Self.chunk)
    case "swap": for (file, content) in [(1, 2), (2, 1)] { try contents[content].write(to: files[file]) }
    case "remove": try FileManager.default.removeItem(at: files[1])
    case "cut": try contents[1].prefix(4096).write(to: files[1])
    default: try contents[4].write(to: files[1])
    }
    let (store, output) = (try place.open(), Locked(Data()))
    let error = failure {
      try store.readFile(forKey: "a", to: .handler { piece in output.withLock { $0 += piece } })
    }
    #expect(error?.code == .recordDamaged && error?.key == "a")
    #expect(output.withLock { data.starts(with: $0) && $0.count <= Self.chunk })
    #expect(
      failure { try store.readFile(forKey: "a", to: .file(place.scratch["copy"])) }?.code == .recordDamaged)
    #expect(!FileManager.default.fileExists(atPath: place.scratch["copy"].path))
    #expect(try !store.verify().isSound && store.loadFile(forKey: "b") == data)
  }

  @Test func anUploadKeepsNobodyWaitingAndShowsNothingUntilItCommits() throws {
    let (store, other) = try (place.open(), place.open { $0.wait = .zero })
    let (upload, data) = (try store.beginFile(forKey: "scan"), Self.sample(2 * Self.chunk + 1))
    try upload.append(data)
    try other.saveFile(from: .data(Data([1])), forKey: "small")
    try other.rotate()
    #expect(try other.keys() == ["small"] && other.verify().isSound)
    try store.transaction { transaction in
      try transaction.save(upload)
      try transaction.save("see the scan", forKey: "report")
    }
    #expect(try other.loadFile(forKey: "scan") == data && other.keys() == ["report", "scan", "small"])
  }

  @Test(arguments: ["cancel", "overwrite", "delete", "erase", "stale revision"]) func noChunkOutlivesItsFile(
    end: String
  ) throws {
    let store = try place.open()
    let upload = try store.beginFile(forKey: "scan")
    try upload.append(Self.sample(2 * Self.chunk))
    if end == "stale revision" {
      #expect(failure { try upload.commit(ifRevision: 7) }?.code == .revisionConflict)
    } else if end != "cancel" {
      try upload.commit()
    }
    let files = try chunkFiles(store)
    switch end {
    case "overwrite": try store.save(1, forKey: "scan")
    case "delete": try store.delete(forKey: "scan")
    case "erase": try store.erase(keys: ["scan"])
    default: upload.cancel()
    }
    try store.close()
    #expect(try !files.isEmpty && place.entityFiles().isDisjoint(with: files.map(\.lastPathComponent)))
  }

  @Test func aManifestAloneNeverReplacesTheFile() throws {
    let store = try place.open()
    for key in ["a", "b"] { try store.saveFile(from: .data(Data(key.utf8)), forKey: key) }
    let manifest = try #require(try store.loadJSON(forKey: "a"))
    #expect(failure { try store.saveJSON(manifest, forKey: "b") }?.code == .typeMismatch)
    #expect(try store.loadFile(forKey: "b") == Data("b".utf8))
  }

  @Test func aSequenceThatFailsStoresNothing() async throws {
    struct Broken: Error {}
    let store = try place.open()
    func pieces(endingWith error: Broken?) -> AsyncThrowingStream<Data, any Error> {
      AsyncThrowingStream {
        for _ in 0..<3 { $0.yield(Self.sample(Self.chunk)) }
        $0.finish(throwing: error)
      }
    }
    await #expect(throws: Broken.self) {
      try await store.saveFile(from: pieces(endingWith: Broken()), forKey: "a")
    }
    #expect(try chunkFiles(store) == [])
    #expect(try await store.saveFile(from: pieces(endingWith: nil), forKey: "a").size == 3 * Self.chunk)
  }
}
