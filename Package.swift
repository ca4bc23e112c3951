// swift-tools-version: 6.2
import PackageDescription

let package: Package = Package(
  name: "secstore",
  products: [
    // The modules below are named so that the API check covers the public types that show through.
    .library(name: "SecureStorage", targets: ["SecureStorage", "KeyFile", "Formats", "Primitives"]),
    .library(name: "Profiles", targets: ["Profiles"]),
    .library(name: "Sync", targets: ["Sync"]),
    .executable(name: "secstore", targets: ["secstore"]),
  ],
  targets: [
    .systemLibrary(name: "CSodium", providers: [.apt(["libsodium-dev"])]),
    .systemLibrary(name: "CCrypt", providers: [.apt(["libcrypt-dev"])]),
    .systemLibrary(name: "CZlib"),
    .target(name: "CLinux"),
    .target(name: "Primitives", dependencies: ["CSodium", "CCrypt", "CLinux"]),
    .target(name: "Formats", dependencies: ["CZlib", "Primitives"]),
    .target(name: "KeyFile", dependencies: ["Primitives"]),
    .target(name: "StorageEngine", dependencies: ["Primitives", "Formats", "KeyFile"]),
    .target(name: "SecureStorage", dependencies: ["Primitives", "Formats", "KeyFile", "StorageEngine"]),
    .target(name: "Profiles", dependencies: ["Formats", "SecureStorage"]),
    .target(name: "Sync", dependencies: ["Formats", "SecureStorage", "Profiles"]),
    .target(name: "Service", dependencies: ["Formats", "SecureStorage", "Profiles"]),
    .executableTarget(
      name: "secstore", dependencies: ["Formats", "SecureStorage", "Profiles", "Sync", "Service"]),
    .executableTarget(
      name: "BenchmarkDriver", dependencies: ["Primitives", "SecureStorage"], path: "Benchmarks/Driver"),

    .target(name: "BareImport", dependencies: ["SecureStorage"], path: "Tests/BareImport"),
    .target(name: "TestSupport", dependencies: ["Primitives"], path: "Tests/TestSupport"),
    .target(name: "DiskSimulator", dependencies: ["Primitives", "TestSupport"], path: "Tests/DiskSimulator"),
    .target(
      name: "PowerLossSimulation", dependencies: ["DiskSimulator", "Profiles", "SecureStorage"],
      path: "Tests/PowerLossSimulation"),
    .executableTarget(name: "CrashTest", dependencies: ["PowerLossSimulation"], path: "Tests/CrashTest"),
    .target(
      name: "FuzzTargets", dependencies: ["Formats", "SecureStorage", "Service", "TestSupport"],
      path: "Tests/FuzzTargets"),
    .executableTarget(name: "StoreProbe", dependencies: ["StoreTestSupport"], path: "Tests/StoreProbe"),
    .testTarget(
      name: "DurabilityTests",
      dependencies: [
        "secstore", "StoreProbe", "DiskSimulator", "PowerLossSimulation", "FuzzTargets", "StoreTestSupport",
      ]),
    .testTarget(name: "CommandTests", dependencies: ["secstore", "SecureStorage", "TestSupport"]),
    .testTarget(name: "KeyFileTests", dependencies: ["KeyFile", "DiskSimulator", "TestSupport"]),
    .testTarget(name: "PrimitivesTests", dependencies: ["Primitives", "TestSupport"]),
    .testTarget(name: "FormatsTests", dependencies: ["Formats", "TestSupport"]),
    .target(name: "EngineTestSupport", dependencies: ["Primitives"], path: "Tests/EngineTestSupport"),
    .testTarget(
      name: "StorageEngineTests",
      dependencies: ["StorageEngine", "EngineTestSupport", "DiskSimulator", "TestSupport"]),
    .target(
      name: "StoreTestSupport", dependencies: ["SecureStorage", "EngineTestSupport", "TestSupport"],
      path: "Tests/StoreTestSupport"
    ),
    .testTarget(
      name: "SecureStorageTests", dependencies: ["SecureStorage", "DiskSimulator", "StoreTestSupport"]),
    .testTarget(
      name: "SyncTests", dependencies: ["Sync", "Profiles", "Formats", "DiskSimulator", "StoreTestSupport"]),
    .testTarget(
      name: "ServiceTests", dependencies: ["secstore", "Service", "DiskSimulator", "StoreTestSupport"]),
    .testTarget(name: "ProfilesTests", dependencies: ["Profiles", "DiskSimulator", "StoreTestSupport"]),
  ]
)
