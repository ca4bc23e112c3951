import FoundationEssentials

/// All of a store's shares, in one entity.
struct Roster: Codable, Equatable, Sendable {
  static let address: Address = Address(Keyspaces.sync, key: "shares")

  var shares: [String: Share] = [:]
  /// The last number given to a change set, by share. It outlives the share, which may be added again.
  var lastNumbers: [String: UInt64] = [:]

  var sortedShares: [Share] { shares.values.sorted { $0.name < $1.name } }

  func share(named name: String) throws -> Share {
    if let share = shares[name] { return share }
    let known = sortedShares.map(\.name).joined(separator: ", ")
    throw StoreError(
      .shareNotFound, "There is no share \"\(name.printable)\".",
      hint: known.isEmpty ? "Add a share first." : "This store has: \(known).",
      remedies: known.isEmpty ? [.addShare] : [])
  }
}

extension Roster {
  init(in tables: SyncTables) throws {
    self.init()
    guard let entity = try tables.catalog.entity(at: Self.address) else { return }
    let json = Data(try tables.reader.document(of: entity))
    do { self = try JSONDecoder().decode(Roster.self, from: json) } catch {
      throw StoreError.syncStateDamaged
    }
  }

  func save(in transaction: WriteTransaction) throws {
    try transaction.write(Bytes(try JSONEncoder().encode(self)), to: Self.address)
  }
}
