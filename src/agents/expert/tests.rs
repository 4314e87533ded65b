use super::*;

#[test]
fn the_levels_keep_to_their_documented_room() {
    for (level, limit) in [(Level::Quick, 2.5), (Level::Best, 10.0)] {
        let recipe = level.recipe();
        let bytes = recipe.bytes(recipe.endgames().unwrap().positions(), 1);
        assert!(
            bytes as f64 / f64::from(1 << 30) < limit,
            "{level:?}: {bytes}"
        );
    }
}

#[test]
fn too_little_disk_is_refused_with_the_amount() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path());
    let refusal = cache
        .writer(&Control::default())
        .unwrap()
        .check_room(1 << 60);
    assert!(matches!(refusal, Err(Error::Storage(it)) if it.contains("1073741824.0 GiB")));
}

/// How the tiny level's build fails if a folder stands in the place of the file `blocked`.
fn failure_without(blocked: &str, moves_per_round: u64) -> Error {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("expert-v2").join(blocked)).unwrap();
    let mut recipe = Recipe {
        ..*Level::Tiny.recipe()
    };
    recipe.schedule.moves_per_round = moves_per_round;
    let (endgames, cache) = (recipe.endgames().unwrap(), Cache::new(folder.path()));
    let built = build(&recipe, &endgames, &cache, &Control::default());
    built.err().unwrap()
}

#[test]
fn a_failed_write_ends_the_whole_build_with_its_own_error() {
    let endless = 1 << 40;
    for (blocked, moves_per_round) in [("table-0-6", endless), ("network-1", 1)] {
        let failure = failure_without(blocked, moves_per_round);
        assert!(matches!(failure, Error::Storage(_)), "{blocked}: {failure}");
    }
}

#[test]
fn a_process_forked_during_a_build_does_not_keep_the_lock() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    let cache = Cache::new(folder.path());
    let _inherited = cache.writer(&control).unwrap().lock.try_clone().unwrap();
    // Stopped, it fails where it would wait.
    control.stop();
    assert!(cache.writer(&control).is_ok());
}

#[test]
fn a_file_that_another_builder_has_finished_stays() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path());
    let writer = cache.writer(&Control::default()).unwrap();
    let entry = cache::Entry {
        name: "layer".into(),
        recipe: String::new(),
    };
    for contents in [b"first", b"later"] {
        writer.write(&entry, contents).unwrap();
    }
    assert_eq!(cache.open_intact(&entry).unwrap().contents(), b"first");
    let files = std::fs::read_dir(folder.path().join("expert-v2")).unwrap();
    assert_eq!(files.count(), 2, "only it and the lock");
}
