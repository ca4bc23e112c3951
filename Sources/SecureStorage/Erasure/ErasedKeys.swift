/// The store's list of erasures, ready to be asked about many keys in bounded memory.
final class ErasedKeys {
  /// For each erased address, the time of its last erasure.
  private let times: DigestTable = DigestTable()
  private var prefixes: [(start: Bytes, time: Int64)] = []
  private var versions: [Address: [UInt64]] = [:]
  private var hasRecords: Bool = false
  private var privateKeys: [Bytes] = []

  init(in reader: some EntityReader) throws {
    // Entries are in the order of their times.
    try ErasureEntry.all.loadAll(from: reader).each { entry in
      let time = entry.erasedAt.milliseconds
      for target in entry.records {
        if let revisions = target.onlyRevisions {
          versions[target.address, default: []] += revisions
        } else {
          try times.update(Int(time), for: target.address.catalogKey)
          hasRecords = true
        }
      }
      privateKeys += entry.privateKeys?.map(\.wrappings.catalogKey) ?? []
      prefixes += entry.prefixes.map { ($0.address.catalogKey, time) }
    }
  }

  var isEmpty: Bool { !hasRecords && prefixes.isEmpty }

  /// When the record was last erased, by key or by prefix; nil if never.
  func time(of record: Address) throws -> Int64? {
    guard !isEmpty else { return nil }
    let key = record.catalogKey
    return try [times.value(for: key).map(Int64.init), prefixes.last { key.starts(with: $0.start) }?.time]
      .compactMap { $0 }.max()
  }

  /// Whether a version in a backup is one that was erased, or may be.
  func covers(_ line: DocumentLine, inBackupOf created: Int64) throws -> Bool {
    if privateKeys.contains(where: line.address.catalogKey.starts) { return true }
    if versions[line.address]?.contains(line.revision) == true { return true }
    return try time(of: line.address).map { min(line.modified, created) <= $0 } ?? false
  }
}
