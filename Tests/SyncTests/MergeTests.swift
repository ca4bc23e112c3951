import Foundation
import SecureStorage
import TestSupport
import Testing

@testable import Sync

@Suite struct MergeTests {
  static let original = #"{"name":"Ada","address":{"city":"Åre","zip":"1"},"tags":[1]}"#
  let folder: Folder

  init() throws { folder = try Folder() }

  func edit(_ edits: [String], merging: Bool) throws -> [Device] {
    let devices = try edits.map { _ in try Device() }
    for device in devices {
      try device.replicator.addShare("home", remote: folder.url.path, mergesFields: merging)
    }
    for device in devices { try introduce(device, to: devices.filter { $0 !== device }) }
    try devices[0].put("k", Self.original)
    try syncAll(devices)
    for (device, edit) in zip(devices, edits) { try device.put("k", edit) }
    try syncAll(devices)
    return devices
  }

  @Test func equalValuesNeverConflict() throws {
    let devices = try edit([#"{"a":1.0,"b":"é"}"#, #"{ "b":"\u00e9", "a":1 }"#], merging: false)
    #expect(
      try devices[0].get("k") == devices[1].get("k") && devices.allSatisfy { try $0.conflicts().isEmpty })
  }

  @Test func editsToDifferentFieldsMergeAlikeEverywhere() throws {
    let edits = [("Ada", "Ida"), ("Åre", "Lund"), (#","tags":[1]"#, "")].map {
      Self.original.replacing($0, with: $1)
    }
    let devices = try edit(edits, merging: true)
    let merged = try #require(try devices[0].get("k"))
    #expect(
      merged.contains("Ida") && merged.contains("Lund") && merged.contains("zip") && !merged.contains("tags"))
    for device in devices { #expect(try device.get("k") == merged && device.conflicts().isEmpty) }
  }

  @Test func aClashShowsItsAncestorAndFields() throws {
    let devices = try edit(
      ["[1,2]", "[0,1]"].map { Self.original.replacing("[1]", with: $0) }, merging: true)
    for device in devices {
      let conflict = try #require(try device.replicator.conflicts().first)
      #expect(conflict.ancestor == Data(Self.original.utf8) && conflict.differingFields == ["tags"])
    }
    #expect(try devices[0].replicator.resolveAllKeepingCurrent() == 1)
    try syncAll(devices)
    #expect(try devices[1].conflicts().isEmpty)
  }
}
