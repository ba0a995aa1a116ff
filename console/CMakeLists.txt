# Bundles the console. Its packages go into the build folder, so that a build writes nothing among the sources.
find_program(NPM npm REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(out ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(
  OUTPUT ${out}/node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${here}/package.json ${here}/package-lock.json ${here}/.npmrc ${out}
  COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --loglevel=error
  DEPENDS package.json package-lock.json
  COMMENT "Installing the console's packages")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT ${out}/console.js ${out}/console.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${out}/node_modules ${out}/node_modules/.bin/esbuild
          console=${here}/src/main.tsx console=${here}/src/styles/index.css
          --bundle --minify --format=esm --target=es2022 --log-level=warning --outdir=${out}
  DEPENDS ${sources} tsconfig.json ${out}/node_modules/.package-lock.json
  COMMENT "Bundling the console")

add_library(sluice_console STATIC)
sluice_embed(sluice_console sluice_console_html ${here}/index.html)
sluice_embed(sluice_console sluice_console_icon ${here}/icon.svg)
sluice_embed(sluice_console sluice_console_script ${out}/console.js)
sluice_embed(sluice_console sluice_console_style ${out}/console.css)
