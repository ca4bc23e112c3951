import Foundation

// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension SecureStore {
  /// Opens the store in `directory`. `createIfMissing` makes a key only together with a new store.
  public static func open(
    at directory: URL, keyFile: URL? = nil, createIfMissing: Bool = false,
    options: StoreOptions = StoreOptions()
  ) async throws -> SecureStore {
    try await offload {
      try open(at: directory, keyFile: keyFile, createIfMissing: createIfMissing, options: options)
    }
  }

  /// Makes a new store and its key file. It replaces neither a store nor a key.
  public static func create(
    at directory: URL, keyFile: URL? = nil, slot: NewSlot = .file, masterKey: Secret? = nil,
    options: StoreOptions = StoreOptions()
  ) async throws -> SecureStore {
    try await offload {
      try create(at: directory, keyFile: keyFile, slot: slot, masterKey: masterKey, options: options)
    }
  }

  /// Finds out what a store needs, even one that does not open. It writes nothing.
  public static func diagnose(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    async throws -> Diagnosis
  {
    try await offload { try diagnose(at: directory, keyFile: keyFile, options: options) }
  }

  /// Carries out a repair plan. What it drops is moved aside, never deleted.
  @discardableResult
  public static func repair(
    at directory: URL, keyFile: URL? = nil, plan: RepairPlan, options: StoreOptions = StoreOptions()
  ) async throws -> RepairReport {
    try await offload { try repair(at: directory, keyFile: keyFile, plan: plan, options: options) }
  }

  /// Removes a store and its key file for good, and returns the foreign files that it left.
  @discardableResult
  public static func destroy(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    async throws -> [String]
  {
    try await offload { try destroy(at: directory, keyFile: keyFile, options: options) }
  }

  /// Wipes the keys. If this is the last handle, the store is left holding only its live files.
  public func close() async throws { try await offloadUrgently { try self.close() } }

  /// Wipes the keys from memory until the store is unlocked.
  public func lock() async throws { try await offloadUrgently { try self.lock() } }

  /// Opens the key file again after locking. If that fails the store stays locked.
  public func unlock(credentials: Credentials = Credentials()) async throws {
    try await offload { try self.unlock(credentials: credentials) }
  }

  /// Writes an entry to the audit log, durably.
  public func log(_ event: AuditEvent) async throws { try await offload { try self.log(event) } }

  /// The store's size and the state of its keys.
  public func status() async throws -> StoreStatus { try await offload { try self.status() } }

  /// Finds which entity a file of the store's directory holds, and examines it.
  public func inspect(file path: String) async throws -> Inspection {
    try await offload { try self.inspect(file: path) }
  }

  /// Reads every page and every entity from the disk, while the store stays in use.
  public func verify(progress: ProgressHandler? = nil) async throws -> Verification {
    try await offload { try self.verify(progress: progress) }
  }

  /// Makes a new master key and seals every file again, or resumes doing so.
  @discardableResult
  public func rotate(progress: ProgressHandler? = nil) async throws -> Rotation {
    try await offload { try self.rotate(progress: progress) }
  }

  /// The ways in which the key file can be opened.
  public func slots() async throws -> [Slot] { try await offload { try self.slots() } }

  /// Adds a way to open the key file.
  @discardableResult
  public func addSlot(_ slot: NewSlot) async throws -> Slot { try await offload { try self.addSlot(slot) } }

  /// Removes a slot, named by its id or its kind. Rotate afterwards.
  @discardableResult
  public func removeSlot(_ name: String) async throws -> Slot {
    try await offload { try self.removeSlot(name) }
  }

  /// Replaces a passphrase slot.
  @discardableResult
  public func changePassphrase(to passphrase: Secret, slot name: String? = nil) async throws -> Slot {
    try await offload { try self.changePassphrase(to: passphrase, slot: name) }
  }

  /// Removes from the key file the keys that rotation retired, and returns their generations.
  @discardableResult
  public func forgetRetiredKeys() async throws -> [Int] { try await offload { try self.forgetRetiredKeys() } }
}

extension RecordStore {
  /// Examines a record's file. Damage is reported in the result, not thrown.
  public func inspect(key: String) async throws -> Inspection { try await offload { try inspect(key: key) } }
}
